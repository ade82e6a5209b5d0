{# A missing or unseen value matches nothing, and so gives 0. #}
{% macro indicator(x, value) %} CAST(CASE WHEN {{ x }} = {{ value }} THEN 1 ELSE 0 END AS TINYINT) {% endmacro %}
