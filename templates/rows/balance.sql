{# rows / (classes * class rows), over one row for each class. #}
{% macro weight(n) %} CAST(SUM({{ n }}) OVER () AS DOUBLE) / CAST(COUNT(*) OVER () * {{ n }} AS DOUBLE) {% endmacro %}
