{% macro median(x) %} MEDIAN({{ x }}) {% endmacro %}
