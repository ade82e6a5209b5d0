{% macro from_days(days) %} DATE_FROM_UNIX_DATE({{ days }}) {% endmacro %}

{% macro from_microseconds(n) %}
DATETIME(TIMESTAMP_MICROS({{ n }}))
{% endmacro %}
