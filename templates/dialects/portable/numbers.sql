{% macro without_nan(x) %} NULLIF({{ x }}, CAST('NaN' AS DOUBLE)) {% endmacro %}

{% macro finite(x) %}
CASE WHEN {{ x }} > CAST('-Infinity' AS DOUBLE) AND {{ x }} < CAST('Infinity' AS DOUBLE) THEN {{ x }} END
{% endmacro %}

{# Of integers that are not negative. #}
{% macro quotient(a, b) %} {{ a }} // {{ b }} {% endmacro %}
