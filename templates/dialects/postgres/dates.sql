{% macro microseconds(x) %} CAST(EXTRACT(EPOCH FROM {{ x }}) * 1000000 AS BIGINT) {% endmacro %}
