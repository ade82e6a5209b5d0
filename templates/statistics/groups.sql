{# PostgreSQL's AVG also sums squares, which overflow sooner. #}
{% macro group_mean(x, keys) %}
{% set group %}OVER (PARTITION BY {{ keys | join(', ') }}){% endset %}
SUM({{ x }}) {{ group }} / NULLIF(COUNT({{ x }}) {{ group }}, 0)
{% endmacro %}

{% macro group_magnitude(x, keys) %} NULLIF(MAX(ABS({{ x }})) OVER (PARTITION BY {{ keys | join(', ') }}), 0) {% endmacro %}

{# Each value's place among its group's values: the commonest first, then the smallest. #}
{% macro place_by_count(keys, x, n, is_text) %}
ROW_NUMBER() OVER (
  PARTITION BY {{ keys | join(', ') }}
  ORDER BY {{ n }} DESC, {{ dialect.text.by_code_point(x) if is_text else x }}
)
{% endmacro %}
