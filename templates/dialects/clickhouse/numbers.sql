{% macro without_nan(x) %} CASE WHEN NOT isNaN({{ x }}) THEN {{ x }} END {% endmacro %}
{% macro finite(x) %} CASE WHEN isFinite({{ x }}) THEN {{ x }} END {% endmacro %}
{% macro quotient(a, b) %} toInt64(intDiv({{ a }}, {{ b }})) {% endmacro %}
