{% macro replace_all(x, pattern, replacement) %} REGEXP_REPLACE({{ x }}, {{ pattern }}, {{ replacement }}) {% endmacro %}
{% macro replace_between(x, pattern, middle) %} REGEXP_REPLACE({{ x }}, {{ pattern }}, '$1' || {{ middle }} || '$2') {% endmacro %}
