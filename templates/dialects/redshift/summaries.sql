{% macro quantile(x, share) %} PERCENTILE_CONT({{ share }}) WITHIN GROUP (ORDER BY {{ x }}) {% endmacro %}
