{% macro from_days(days) %} DATEADD(DAY, {{ days }}, CAST('1970-01-01' AS DATE)) {% endmacro %}

{% macro from_microseconds(n) %}
TO_TIMESTAMP_NTZ({{ n }}, 6)
{% endmacro %}
