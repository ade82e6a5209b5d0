{# The lambda gives the sorted list a name, so that it is sorted once. #}
{% macro at_ranks(x, ranks, fractions) %}
TRANSFORM(
  ARRAY(SORT_ARRAY(COLLECT_LIST({{ x }}))),
  sorted -> ARRAY({% for rank in ranks %}sorted[{{ rank }}]{{ ', ' if not loop.last else '' }}{% endfor %})
)[0]
{% endmacro %}
