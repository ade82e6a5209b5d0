{% macro text_hash(text) %} CAST('0x' || SUBSTR(TO_HEX(MD5({{ text }})), 1, 13) AS INT64) {% endmacro %}
