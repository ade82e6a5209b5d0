{% macro text_hash(text) %} STRTOL(SUBSTRING(MD5({{ text }}), 1, 13), 16) {% endmacro %}
