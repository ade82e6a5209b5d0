{% macro days(date) %} {{ date }} - DATE '1970-01-01' {% endmacro %}
{% macro from_days(days) %} DATE '1970-01-01' + CAST({{ days }} AS INTEGER) {% endmacro %}

{# An interval is multiplied as a double, which cannot hold the microseconds of centuries. #}
{% macro from_microseconds(n) %}
TIMESTAMP '1970-01-01' + {{ n }} / 86400000000 * INTERVAL '1 day' + {{ n }} % 86400000000 * INTERVAL '1 microsecond'
{% endmacro %}
