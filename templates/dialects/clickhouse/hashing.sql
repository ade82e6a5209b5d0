{% macro text_hash(text) %} toInt64(bitShiftRight(reinterpretAsUInt64(reverse(substring(MD5({{ text }}), 1, 8))), 12)) {% endmacro %}
