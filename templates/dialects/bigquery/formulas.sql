{# LEAST and GREATEST would be NULL if any value were. #}
{% macro extreme(function, values) %}
{{ function }}({% for value in values %}COALESCE({{ ([value] + values | reject('eq', value) | list) | join(', ') }}, NULL){{ ', ' if not loop.last else '' }}{% endfor %})
{% endmacro %}

{% macro split_part(x, separator, place) %} SPLIT({{ x }}, {{ separator }})[SAFE_ORDINAL({{ place }})] {% endmacro %}
