{% macro without_nan(x) %} CASE WHEN NOT IS_NAN({{ x }}) THEN {{ x }} END {% endmacro %}
{% macro finite(x) %} CASE WHEN NOT IS_NAN({{ x }}) AND NOT IS_INF({{ x }}) THEN {{ x }} END {% endmacro %}
{% macro quotient(a, b) %} DIV({{ a }}, {{ b }}) {% endmacro %}
