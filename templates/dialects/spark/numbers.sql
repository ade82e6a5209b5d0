{% macro quotient(a, b) %} {{ a }} DIV {{ b }} {% endmacro %}
