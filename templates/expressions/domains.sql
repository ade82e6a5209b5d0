{# A function's argument, or NULL where the function is not defined. #}
{% macro positive(x) %} CASE WHEN {{ x }} > 0 THEN {{ x }} END {% endmacro %}
{% macro not_negative(x) %} CASE WHEN {{ x }} >= 0 THEN {{ x }} END {% endmacro %}
{% macro sine(x) %} CASE WHEN {{ x }} BETWEEN -1 AND 1 THEN {{ x }} END {% endmacro %}
{% macro logarithm_base(x) %} CASE WHEN {{ x }} > 0 AND {{ x }} <> 1 THEN {{ x }} END {% endmacro %}

{% macro power_base(x, exponent) %}
CASE
  WHEN {{ x }} > 0 OR ({{ x }} = 0 AND {{ exponent }} >= 0) OR ({{ x }} < 0 AND {{ exponent }} = FLOOR({{ exponent }}))
  THEN {{ x }}
END
{% endmacro %}
