{% macro without_nan(x) %} CASE WHEN NOT IS_NAN({{ x }}) THEN {{ x }} END {% endmacro %}
{% macro finite(x) %} CASE WHEN IS_FINITE({{ x }}) THEN {{ x }} END {% endmacro %}
{% macro quotient(a, b) %} CAST({{ a }} AS BIGINT) / CAST({{ b }} AS BIGINT) {% endmacro %}
