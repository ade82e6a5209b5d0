{% macro quotient(a, b) %} CAST({{ a }} AS BIGINT) / CAST({{ b }} AS BIGINT) {% endmacro %}
