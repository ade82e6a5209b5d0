{% macro text_hash(text) %} CAST(CONV(SUBSTRING(MD5({{ text }}), 1, 13), 16, 10) AS BIGINT) {% endmacro %}
