{% macro sum_of_products(factors) %} SUM({{ factors | join(' * ') }}) {% endmacro %}
