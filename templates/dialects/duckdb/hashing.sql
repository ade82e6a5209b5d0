{# The first 52 bits of the text's MD5. #}
{% macro text_hash(text) %} CAST('0x' || SUBSTRING(MD5({{ text }}), 1, 13) AS BIGINT) {% endmacro %}
