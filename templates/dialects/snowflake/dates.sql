{% macro microseconds(x) %} DATE_PART(EPOCH_MICROSECOND, TO_TIMESTAMP({{ x }})) {% endmacro %}
