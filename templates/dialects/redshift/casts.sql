{% macro double_as_decimal(x, type) %} CAST({{ x }} AS {{ type }}) {% endmacro %}
{% macro date_as_text(x) %} TO_CHAR({{ x }}, 'YYYY-MM-DD') {% endmacro %}
{% macro timestamp_as_text(x) %} RTRIM(RTRIM(TO_CHAR({{ x }}, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.') {% endmacro %}
{% macro utc_clock(x) %} {{ x }} AT TIME ZONE 'UTC' {% endmacro %}
{% macro utc_instant(x) %} CAST({{ x }} AS TIMESTAMP) AT TIME ZONE 'UTC' {% endmacro %}
{% macro add_minutes(x, minutes) %} DATEADD(minute, {{ minutes }}, {{ x }}) {% endmacro %}
