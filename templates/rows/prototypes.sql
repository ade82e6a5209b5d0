{% macro commonest_first(cluster, weight, value, is_text) %}
ROW_NUMBER() OVER (
  PARTITION BY {{ cluster }} ORDER BY {{ weight }} DESC, {{ dialect.text.by_code_point(value) if is_text else value }}
)
{% endmacro %}

{% macro weighted_mean(x, weight) %}
SUM({{ x }} * {{ weight }}) / SUM(CASE WHEN {{ x }} IS NOT NULL THEN {{ weight }} END)
{% endmacro %}
