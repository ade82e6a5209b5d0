{% macro from_days(days) %} CAST('1970-01-01' AS DATE) + CAST({{ days }} AS INTEGER) {% endmacro %}

{% macro from_microseconds(n) %}
CAST('1970-01-01' AS TIMESTAMP)
  + {{ n }} / 86400000000 * INTERVAL '1 day' + {{ n }} % 86400000000 * INTERVAL '1 microsecond'
{% endmacro %}
