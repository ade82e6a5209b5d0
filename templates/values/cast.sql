{# Engines variously truncate, or round halves to even. Here halves go away from zero on all. #}
{% macro nearest_whole(x) %}
CASE
  WHEN {{ x }} >= 0 THEN FLOOR({{ x }}) + CASE WHEN {{ x }} - FLOOR({{ x }}) >= 0.5 THEN 1 ELSE 0 END
  ELSE CEIL({{ x }}) - CASE WHEN CEIL({{ x }}) - {{ x }} >= 0.5 THEN 1 ELSE 0 END
END
{% endmacro %}

{% macro boolean_as_text(x) %} CASE WHEN {{ x }} THEN 'true' WHEN NOT {{ x }} THEN 'false' END {% endmacro %}
{% macro number_as_boolean(x) %} {{ x }} <> 0 {% endmacro %}
{% macro trimmed(x) %} TRIM({{ x }}) {% endmacro %}
{% macro has_fraction(x) %} {{ x }} <> FLOOR({{ x }}) {% endmacro %}
