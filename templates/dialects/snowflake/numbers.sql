{# NaN is larger than infinity here. #}
{% macro finite(x) %} CASE WHEN ABS({{ x }}) < CAST('inf' AS DOUBLE) THEN {{ x }} END {% endmacro %}

{# Division rounds to six decimals, so only an exact multiple is divided. #}
{% macro quotient(a, b) %} CAST(({{ a }} - MOD({{ a }}, {{ b }})) / {{ b }} AS BIGINT) {% endmacro %}
