{% macro replace_all(x, pattern, replacement) %} REGEXP_REPLACE({{ x }}, {{ pattern }}, {{ replacement }}) {% endmacro %}
{% macro captured(x, pattern) %} REGEXP_EXTRACT({{ x }}, {{ pattern }}) {% endmacro %}
