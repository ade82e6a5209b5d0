{% macro microseconds(x) %} DATEDIFF(microsecond, CAST('1970-01-01' AS TIMESTAMP), CAST({{ x }} AS TIMESTAMP)) {% endmacro %}
