{# A condition that is NULL passes, and so does a missing value. #}
{% macro broken(condition) %} NOT COALESCE({{ condition }}, TRUE) {% endmacro %}
{% macro outside(x, valid) %} {{ x }} IS NOT NULL AND NOT {{ valid }} {% endmacro %}
