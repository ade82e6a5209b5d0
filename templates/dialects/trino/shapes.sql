{% macro lines(text) %} SELECT u.line FROM UNNEST(SPLIT({{ text }}, ';')) AS u(line) {% endmacro %}
