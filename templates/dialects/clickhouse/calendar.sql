{% macro from_days(days) %} toDate32('1970-01-01') + toInt32({{ days }}) {% endmacro %}

{% macro from_microseconds(n) %}
fromUnixTimestamp64Micro(toInt64({{ n }}), 'UTC')
{% endmacro %}
