{# Trino's own percentiles are approximate. #}
{% macro quantile(x, share) %}
{% set place %}(COUNT({{ x }}) - 1) * CAST({{ share }} AS DOUBLE){% endset %}
{% set sorted %}ARRAY_SORT(ARRAY_AGG({{ x }})){% endset %}
{% set low %}ELEMENT_AT({{ sorted }}, GREATEST(CAST(FLOOR({{ place }}) AS BIGINT) + 1, 1)){% endset %}
{% set high %}ELEMENT_AT({{ sorted }}, GREATEST(CAST(CEIL({{ place }}) AS BIGINT) + 1, 1)){% endset %}
CASE WHEN {{ low }} = {{ high }} THEN {{ low }} ELSE {{ low }} + ({{ high }} - {{ low }}) * ({{ place }} - FLOOR({{ place }})) END
{% endmacro %}
