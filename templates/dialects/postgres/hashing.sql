{% macro text_hash(text) %} CAST(CAST('x' || SUBSTRING(MD5({{ text }}), 1, 13) AS BIT(52)) AS BIGINT) {% endmacro %}
