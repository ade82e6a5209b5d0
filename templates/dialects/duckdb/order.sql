{# The list of x's values at these ranks from 0. Each fraction is (rank + 0.5) / count. #}
{% macro at_ranks(x, ranks, fractions) %} QUANTILE_DISC({{ x }}, [{{ fractions | join(', ') }}]) {% endmacro %}

{% macro near_end(x, top) %} QUANTILE_DISC({{ x }}, {{ 0.9 if top else 0.1 }}) {% endmacro %}
