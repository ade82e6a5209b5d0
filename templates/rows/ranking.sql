{% macro partitioned(keys) %}{{ 'PARTITION BY ' ~ keys | join(', ') if keys else '' }}{% endmacro %}

{% macro rank(strata, order) %}
ROW_NUMBER() OVER ({{ partitioned(strata) }} ORDER BY {{ order | join(', ') }}) - 1
{% endmacro %}

{% macro size(strata) %} COUNT(*) OVER ({{ partitioned(strata) }}) {% endmacro %}

{# On a distributed engine, rows are ranked within slices, and these two windows see only one row per slice. #}
{% macro rows_before(n, strata, slice) %}
CAST(SUM({{ n }}) OVER (
  {{ partitioned(strata) }} ORDER BY {{ slice }} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
) - {{ n }} AS BIGINT)
{% endmacro %}

{% macro rows_in_all(n, strata) %} CAST(SUM({{ n }}) OVER ({{ partitioned(strata) }}) AS BIGINT) {% endmacro %}

{% macro same(a, b) %} {{ a }} IS NOT DISTINCT FROM {{ b }} {% endmacro %}

{% macro commonest_first(unit, n, strata, is_text) %}
ROW_NUMBER() OVER (
  PARTITION BY {{ unit }}
  ORDER BY {{ n }} DESC{% for x in strata %}, {{ dialect.text.by_code_point(x) if is_text[loop.index0] else x }}{% endfor %}
)
{% endmacro %}

{% macro latest(time, unit) %} MAX({{ time }}) OVER (PARTITION BY {{ unit }}) {% endmacro %}
