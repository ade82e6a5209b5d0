{% macro microseconds(x) %} toUnixTimestamp64Micro(toDateTime64({{ x }}, 6, 'UTC')) {% endmacro %}
