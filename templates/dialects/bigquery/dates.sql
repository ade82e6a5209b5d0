{% macro microseconds(x) %} UNIX_MICROS(CAST({{ x }} AS TIMESTAMP)) {% endmacro %}
