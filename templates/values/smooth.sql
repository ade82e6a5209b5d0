{# Halved, so that the widest range cannot overflow. #}
{% macro nearer(x, low, high) %}
CASE WHEN {{ x }} * 0.5 - {{ low }} * 0.5 <= {{ high }} * 0.5 - {{ x }} * 0.5 THEN {{ low }} ELSE {{ high }} END
{% endmacro %}
