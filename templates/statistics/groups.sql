{% macro group_mean(x, keys) %} AVG({{ x }}) OVER (PARTITION BY {{ keys | join(', ') }}) {% endmacro %}

{# Each value's place among its group's values: the commonest first, then the smallest. #}
{% macro place_by_count(keys, x, n, is_text) %}
ROW_NUMBER() OVER (
  PARTITION BY {{ keys | join(', ') }}
  ORDER BY {{ n }} DESC, {{ dialect.text.by_code_point(x) if is_text else x }}
)
{% endmacro %}
