{# Each term of the order is a value, whether it is text, and whether the largest comes first. Missing comes last. #}
{% macro sorted(order) %}
{% for x, is_text, descending in order %}
{{ dialect.text.by_code_point(x) if is_text else x }}{{ ' DESC' if descending else '' }} NULLS LAST{{ ',' if not loop.last else '' }}
{% endfor %}
{% endmacro %}

{% macro place(keys, order) %} ROW_NUMBER() OVER (PARTITION BY {{ keys | join(', ') }} ORDER BY {{ sorted(order) }}) {% endmacro %}
