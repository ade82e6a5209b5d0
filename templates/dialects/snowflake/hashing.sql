{% macro text_hash(text) %} TO_NUMBER(SUBSTR(MD5({{ text }}), 1, 13), 'XXXXXXXXXXXXX') {% endmacro %}
