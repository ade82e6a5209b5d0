{% macro microseconds(x) %} EPOCH_US({{ x }}) {% endmacro %}
