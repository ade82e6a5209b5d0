{# The lambda gives the sorted list a name, so that it is sorted once. #}
{% macro at_ranks(x, ranks, fractions) %}
TRANSFORM(
  ARRAY(SORT_ARRAY(COLLECT_LIST({{ x }}))),
  sorted -> ARRAY({% for rank in ranks %}sorted[{{ rank }}]{{ ', ' if not loop.last else '' }}{% endfor %})
)[0]
{% endmacro %}

{% macro stacked_values(rows, columns) %}
SELECT STACK(
  {{ columns | length }}
  {% for x, low, high, width in columns %}
  , {{ loop.index0 }}, {{ x }}, {{ low }}, {{ high }}, {{ width }}
  {% endfor %}
) AS (which, x, low, high, width)
FROM {{ rows }} AS t
{% endmacro %}
