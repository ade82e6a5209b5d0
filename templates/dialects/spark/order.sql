{% macro at_ranks(x, ranks, fractions) %}
ARRAY({% for rank in ranks %}SORT_ARRAY(COLLECT_LIST({{ x }}))[{{ rank }}]{{ ', ' if not loop.last else '' }}{% endfor %})
{% endmacro %}
