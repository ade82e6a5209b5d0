{# A limit is NULL where the data had no spread, and then no value passes it. #}

{% macro is_outside(x, low, high, or_on) %}
{{ x }} {{ '<=' if or_on else '<' }} {{ low }} OR {{ x }} {{ '>=' if or_on else '>' }} {{ high }}
{% endmacro %}

{% macro clipped(x, low, high) %}
CASE WHEN {{ x }} < {{ low }} THEN {{ low }} WHEN {{ x }} > {{ high }} THEN {{ high }} ELSE {{ x }} END
{% endmacro %}

{# Moves a row straight towards the mean, until its squared distance is the limit. #}
{% macro pulled_in(score, mean, deviation, squared_distance, limit) %}
{{ mean }} + {{ score }} * SQRT({{ limit }} / NULLIF({{ squared_distance }}, 0)) * {{ deviation }}
{% endmacro %}
