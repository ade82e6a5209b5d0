{% macro compared(a, operator, b) %} {{ a }} {{ operator }} {{ b }} {% endmacro %}
{% macro same(a, b) %} COALESCE({{ a }} = {{ b }}, {{ a }} IS NULL AND {{ b }} IS NULL) {% endmacro %}
{% macro first_present(values) %} COALESCE({{ values | join(', ') }}) {% endmacro %}
{% macro unless(x, condition) %} CASE WHEN {{ condition }} THEN NULL ELSE {{ x }} END {% endmacro %}
