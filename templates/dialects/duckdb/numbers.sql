{% macro without_nan(x) %} NULLIF({{ x }}, 'NaN'::DOUBLE) {% endmacro %}
{% macro finite(x) %} CASE WHEN ISFINITE({{ x }}) THEN {{ x }} END {% endmacro %}
{% macro one_if(condition) %} CAST({{ condition }} AS TINYINT) {% endmacro %}
