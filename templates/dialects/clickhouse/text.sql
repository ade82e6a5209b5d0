{% macro character(code) %} char({{ code }}) {% endmacro %}
