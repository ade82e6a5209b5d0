{% macro partitioned(keys) %}{{ 'PARTITION BY ' ~ keys | join(', ') if keys else '' }}{% endmacro %}

{# Each key is a pair of a value and whether it is text. #}
{% macro sorted(keys) %}
{% for x, is_text in keys %}{{ dialect.text.by_code_point(x) if is_text else x }}{{ ', ' if not loop.last else '' }}{% endfor %}
{% endmacro %}

{% macro rank(strata, order) %}
CAST(ROW_NUMBER() OVER ({{ partitioned(strata) }} ORDER BY {{ order | join(', ') }}) - 1 AS BIGINT)
{% endmacro %}

{% macro size(strata) %} CAST(COUNT(*) OVER ({{ partitioned(strata) }}) AS BIGINT) {% endmacro %}

{% macro in_earlier_strata(scope, strata) %}
CAST(RANK() OVER ({{ partitioned(scope) }} ORDER BY {{ sorted(strata) }}) - 1 AS BIGINT)
{% endmacro %}

{% macro smallest(size, scope) %} MIN({{ size }}) OVER ({{ partitioned(scope) }}) {% endmacro %}
{% macro largest(size, scope) %} MAX({{ size }}) OVER ({{ partitioned(scope) }}) {% endmacro %}

{# Rows can also be ranked within slices of the order. These two windows then see only one row per slice. #}
{% macro rows_before(n, within, order) %}
CAST(SUM({{ n }}) OVER (
  {{ partitioned(within) }} ORDER BY {{ sorted(order) }} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
) - {{ n }} AS BIGINT)
{% endmacro %}

{% macro rows_in_all(n, within) %} CAST(SUM({{ n }}) OVER ({{ partitioned(within) }}) AS BIGINT) {% endmacro %}

{# It rises with x, and takes some thousand values however widely x ranges. #}
{% macro coarse(x) %} FLOOR(SIGN({{ x }}) * LN(1 + ABS({{ x }})) * 4096) {% endmacro %}

{% macro commonest_first(unit, n, strata) %}
ROW_NUMBER() OVER (PARTITION BY {{ unit }} ORDER BY {{ n }} DESC, {{ sorted(strata) }})
{% endmacro %}

{% macro latest(time, unit) %} MAX({{ time }}) OVER (PARTITION BY {{ unit }}) {% endmacro %}
