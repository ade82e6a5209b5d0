{% macro filled(x, estimate) %} COALESCE({{ x }}, {{ estimate }}) {% endmacro %}
