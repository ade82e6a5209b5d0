{# Uncommon values as text, on their way into another database. #}
{% macro as_json(x) %} TO_JSON({{ x }}) {% endmacro %}
{% macro as_hex(x) %} '\x' || HEX({{ x }}) {% endmacro %}
