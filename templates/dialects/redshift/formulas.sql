{# LEAST or GREATEST of the values that are present. #}
{% macro extreme(function, values) %} {{ function }}({{ values | join(', ') }}) {% endmacro %}
