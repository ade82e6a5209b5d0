{% macro text_hash(text) %} FROM_BASE(SUBSTR(TO_HEX(MD5(TO_UTF8({{ text }}))), 1, 13), 16) {% endmacro %}
