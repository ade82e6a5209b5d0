{% macro joined(texts) %} {{ texts | join(' || ') }} {% endmacro %}
{% macro replaced(x, old, new) %} REPLACE({{ x }}, {{ old }}, {{ new }}) {% endmacro %}
{% macro like(x, pattern) %} {{ x }} LIKE {{ pattern }} {% endmacro %}

{# The characters from `start` up to but not including `end`, counted from 0. Either may lie outside the text. #}
{% macro between(x, start, end) %}
{% set first %}CASE WHEN {{ start }} < 0 THEN 0 ELSE {{ start }} END{% endset %}
{{ dialect.formulas.substring(x, first ~ ' + 1', 'CASE WHEN ' ~ end ~ ' < ' ~ first ~ ' THEN 0 ELSE ' ~ end ~ ' - ' ~ first ~ ' END') }}
{% endmacro %}
