{% macro as_enum(x, values) %} CAST({{ x }} AS ENUM({{ values | join(', ') }})) {% endmacro %}
