{# PERCENTILE_CONT is only a window function here. #}
{% macro quantile(x, share) %}
{% set place %}(COUNT({{ x }}) - 1) * {{ share }}{% endset %}
{% set sorted %}ARRAY_AGG({{ x }} IGNORE NULLS ORDER BY {{ x }}){% endset %}
{% set low %}{{ sorted }}[SAFE_OFFSET(CAST(FLOOR({{ place }}) AS INT64))]{% endset %}
{% set high %}{{ sorted }}[SAFE_OFFSET(CAST(CEIL({{ place }}) AS INT64))]{% endset %}
CASE WHEN {{ low }} = {{ high }} THEN {{ low }} ELSE {{ low }} + ({{ high }} - {{ low }}) * ({{ place }} - FLOOR({{ place }})) END
{% endmacro %}
