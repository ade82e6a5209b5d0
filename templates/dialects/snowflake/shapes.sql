{% macro lines(text) %} SELECT u.VALUE AS "line" FROM TABLE(SPLIT_TO_TABLE({{ text }}, ';')) AS u {% endmacro %}
