{% macro shortest_digits(x) %}
REGEXP_REPLACE(CAST(CAST(CAST({{ x }} AS VARCHAR) AS DECIMAL(38, 21)) AS VARCHAR), '[.]?0+$', '')
{% endmacro %}

{% macro timestamp_as_text(x) %} RTRIM(RTRIM(CAST(CAST({{ x }} AS TIMESTAMP(6)) AS VARCHAR), '0'), '.') {% endmacro %}
{% macro utc_clock(x) %} CAST(AT_TIMEZONE({{ x }}, 'UTC') AS TIMESTAMP(6)) {% endmacro %}
{% macro utc_instant(x) %} WITH_TIMEZONE(CAST({{ x }} AS TIMESTAMP(6)), 'UTC') {% endmacro %}
{% macro add_minutes(x, minutes) %} DATE_ADD('minute', {{ minutes }}, {{ x }}) {% endmacro %}
