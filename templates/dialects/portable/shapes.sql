{# One row for each row and value: the carried columns, the value's place from 0, and the value as x. #}
{% macro stacked(rows, carried, values) %}
SELECT
  {% for name in carried %}t.{{ name }}, {% endfor %}p.place,
  CASE p.place{% for value in values %} WHEN {{ loop.index0 }} THEN {{ value }}{% endfor %} END AS x
FROM {{ rows }} AS t
CROSS JOIN (
  {% for value in values %}
  SELECT {{ loop.index0 }} AS place{{ ' UNION ALL' if not loop.last else '' }}
  {% endfor %}
) AS p
{% endmacro %}

{# A field, counted from 1, of a line of numbers with commas between them. An empty one is NULL. #}
{% macro field(line, number) %} NULLIF(SPLIT_PART({{ line }}, ',', {{ number }}), '') {% endmacro %}
