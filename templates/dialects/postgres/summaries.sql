{% macro median(x) %} PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {{ x }}) {% endmacro %}
{% macro quantile(x, share) %} PERCENTILE_CONT({{ share }}) WITHIN GROUP (ORDER BY {{ x }}) {% endmacro %}
