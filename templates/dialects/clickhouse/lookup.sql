{% macro text_code(x, keys, bitmap) %}
nullIf(transform({{ x }}, [{{ keys | join(', ') }}], range(toInt32({{ keys | length }})), toInt32(-1)), -1)
{% endmacro %}

{% macro item_at(index, items, type) %}
arrayElement([{{ items | join(', ') }}], {{ index }} + 1)
{% endmacro %}

{# Folding so many casts would take far more time. #}
{% macro double_at(index, items, type, text) %}
arrayElement(CAST({{ text }} AS Array(Nullable(Float64))), {{ index }} + 1)
{% endmacro %}
