{# DATEADD makes a date a timestamp and, unlike a cast, leaves an offset as it is. #}
{% macro microseconds(x) %} DATE_PART(EPOCH_MICROSECOND, DATEADD(microsecond, 0, {{ x }})) {% endmacro %}
