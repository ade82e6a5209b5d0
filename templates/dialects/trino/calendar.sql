{% macro from_days(days) %} DATE_ADD('day', {{ days }}, DATE '1970-01-01') {% endmacro %}

{% macro from_microseconds(n) %}
DATE_ADD(
  'second',
  ({{ n }} - ({{ n }} % 1000000 + 1000000) % 1000000) / 1000000,
  CAST('1970-01-01 00:00:00.' || LPAD(CAST(({{ n }} % 1000000 + 1000000) % 1000000 AS VARCHAR), 6, '0') AS TIMESTAMP(6))
)
{% endmacro %}
