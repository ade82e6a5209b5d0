{% macro bit(number, weight, next_weight) %}
CAST(CAST({{ number }} % {{ next_weight }} >= {{ weight }} AS INTEGER) AS TINYINT)
{% endmacro %}
