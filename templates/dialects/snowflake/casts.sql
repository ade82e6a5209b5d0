{% macro double_as_decimal(x, type) %} CAST({{ x }} AS {{ type }}) {% endmacro %}
{% macro date_as_text(x) %} TO_CHAR({{ x }}, 'YYYY-MM-DD') {% endmacro %}
{% macro timestamp_as_text(x) %} RTRIM(RTRIM(TO_CHAR({{ x }}, 'YYYY-MM-DD HH24:MI:SS.FF6'), '0'), '.') {% endmacro %}
{% macro utc_clock(x) %} CAST(CONVERT_TIMEZONE('UTC', {{ x }}) AS TIMESTAMP_NTZ) {% endmacro %}

{% macro utc_instant(x) %}
TO_TIMESTAMP_TZ(TO_CHAR(CAST({{ x }} AS TIMESTAMP_NTZ), 'YYYY-MM-DD HH24:MI:SS.FF6') || ' +00:00', 'YYYY-MM-DD HH24:MI:SS.FF6 TZH:TZM')
{% endmacro %}

{% macro add_minutes(x, minutes) %} DATEADD(minute, {{ minutes }}, {{ x }}) {% endmacro %}
{% macro nearest_whole(x) %} ROUND({{ x }}) {% endmacro %}
