{% macro extreme(function, values) %} {{ function }}_IGNORE_NULLS({{ values | join(', ') }}) {% endmacro %}

{# REGEXP_LIKE would match only the whole text. #}
{% macro matches(x, pattern) %} REGEXP_INSTR({{ x }}, {{ pattern }}) > 0 {% endmacro %}
