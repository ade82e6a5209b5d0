{% macro stacked(rows, carried, values) %}
SELECT
  {% for name in carried %}t.{{ name }}, {% endfor %}UNNEST({{ range(values | length) | list }}) AS place,
  UNNEST([{{ values | join(', ') }}]) AS x
FROM {{ rows }} AS t
{% endmacro %}

{# The parts of a text between semicolons, as rows. #}
{% macro lines(text) %} SELECT UNNEST(STRING_SPLIT({{ text }}, ';')) AS line {% endmacro %}
