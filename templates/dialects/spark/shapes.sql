{% macro stacked(rows, carried, values) %}
SELECT {% for name in carried %}t.{{ name }}, {% endfor %}POSEXPLODE(ARRAY({{ values | join(', ') }})) AS (place, x)
FROM {{ rows }} AS t
{% endmacro %}

{% macro lines(text) %} SELECT EXPLODE(SPLIT({{ text }}, ';')) AS line {% endmacro %}
