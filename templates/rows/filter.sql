{# A row whose condition is NULL is not dropped. #}
{% macro not_dropped(condition) %} NOT COALESCE({{ condition }}, FALSE) {% endmacro %}
