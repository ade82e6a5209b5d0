{% macro from_days(days) %} DATE_FROM_UNIX_DATE(CAST({{ days }} AS INT)) {% endmacro %}

{% macro from_microseconds(n) %}
TIMESTAMP_NTZ '1970-01-01 00:00:00' + {{ n }} * INTERVAL '0.000001' SECOND
{% endmacro %}

{% macro days(date) %} UNIX_DATE({{ date }}) {% endmacro %}
