{# The first 52 bits of the text's MD5. #}
{% macro text_hash(text) %} CAST('0x' || SUBSTRING(MD5({{ text }}), 1, 13) AS BIGINT) {% endmacro %}

{# True for all rows of one in n of the distinct values. n is a power of two. #}
{% macro one_value_in(x, n) %} HASH({{ x }}) & ({{ n }} - 1) = 0 {% endmacro %}
