{# Aggregates that hold each group's values in memory. #}

{% macro median(x) %} QUANTILE_CONT({{ x }}, 0.5) {% endmacro %}

{# The list of x's values at these ranks from 0, which may be aggregates themselves. #}
{% macro at_ranks(x, ranks) %}
LIST_SELECT(LIST_SORT(LIST({{ x }}), 'ASC', 'NULLS LAST'), [{% for rank in ranks %}{{ rank }} + 1{{ '' if loop.last else ', ' }}{% endfor %}])
{% endmacro %}
