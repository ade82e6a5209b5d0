{% macro by_code_point(x) %} {{ x }} COLLATE "C" {% endmacro %}
