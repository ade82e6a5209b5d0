{% macro replaced(x, old, new) %} REPLACE({{ x }}, {{ old }}, {{ new }}) {% endmacro %}
{% macro unless_among(x, texts) %} CASE WHEN NOT {{ dialect.lookup.among(x, texts) }} THEN {{ x }} END {% endmacro %}
