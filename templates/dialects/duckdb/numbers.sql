{% macro without_nan(x) %} NULLIF({{ x }}, 'NaN'::DOUBLE) {% endmacro %}
{% macro finite(x) %} CASE WHEN ISFINITE({{ x }}) THEN {{ x }} END {% endmacro %}
