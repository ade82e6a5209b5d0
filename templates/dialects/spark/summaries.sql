{% macro quantile(x, share) %} PERCENTILE({{ x }}, {{ share }}) {% endmacro %}
