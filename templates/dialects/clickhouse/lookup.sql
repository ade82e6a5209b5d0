{% macro text_code(x, keys) %}
nullIf(transform({{ x }}, [{{ keys | join(', ') }}], range(toInt32({{ keys | length }})), toInt32(-1)), -1)
{% endmacro %}

{% macro item_at(index, items, type) %}
arrayElement([{{ items | join(', ') }}], {{ index }} + 1)
{% endmacro %}
