{% macro replaced(x, old, new) %} REPLACE({{ x }}, {{ old }}, {{ new }}) {% endmacro %}
{% macro unless_among(x, texts) %} CASE WHEN NOT {{ x }} IN ({{ texts | join(', ') }}) THEN {{ x }} END {% endmacro %}
