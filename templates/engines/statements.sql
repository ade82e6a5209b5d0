{% macro everything(table) %} SELECT * FROM {{ table }} AS t LIMIT 0 {% endmacro %}

{% macro no_rows(columns) %}
SELECT {% for name, value in columns %}{{ value }} AS {{ name }}{{ ', ' if not loop.last else '' }}{% endfor %} LIMIT 0
{% endmacro %}
