{% macro clipped(x, low, high) %}
CASE WHEN {{ x }} < {{ low }} THEN {{ low }} WHEN {{ x }} > {{ high }} THEN {{ high }} ELSE {{ x }} END
{% endmacro %}
