{# The lambda gives the sorted list a name, so that it is not copied for each rank. #}
{% macro at_ranks(x, ranks, fractions) %}
arrayMap(
  sorted -> [{% for rank in ranks %}sorted[{{ rank }} + 1]{{ ', ' if not loop.last else '' }}{% endfor %}],
  [arraySort(groupArray({{ x }}))]
)[1]
{% endmacro %}
