{% macro without_nan(x) %} NULLIF({{ x }}, CAST('NaN' AS DOUBLE)) {% endmacro %}

{% macro finite(x) %}
CASE WHEN {{ x }} > CAST('-Infinity' AS DOUBLE) AND {{ x }} < CAST('Infinity' AS DOUBLE) THEN {{ x }} END
{% endmacro %}

{# Of integers that are not negative. #}
{% macro quotient(a, b) %} {{ a }} // {{ b }} {% endmacro %}

{# Of a condition that is never NULL. #}
{% macro one_if(condition) %} CAST(CASE WHEN {{ condition }} THEN 1 ELSE 0 END AS TINYINT) {% endmacro %}
