{% macro stacked(rows, carried, values) %}
SELECT
  {% for name in carried %}t.{{ name }}, {% endfor %}UNNEST(ARRAY{{ range(values | length) | list }}) AS place,
  UNNEST(ARRAY[{{ values | join(', ') }}]) AS x
FROM {{ rows }} AS t
{% endmacro %}

{% macro lines(text) %} SELECT UNNEST(STRING_TO_ARRAY({{ text }}, ';')) AS line {% endmacro %}
