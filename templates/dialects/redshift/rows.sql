{% macro repeated(rows, times, copy) %} {{ refuse('redshift cannot repeat rows in one query') }} {% endmacro %}

{% macro same(a, b) %} {{ a }} = {{ b }} OR ({{ a }} IS NULL AND {{ b }} IS NULL) {% endmacro %}

{% macro full_match(x, pattern) %} {{ x }} ~ ('^(' || {{ pattern }} || ')$') {% endmacro %}
