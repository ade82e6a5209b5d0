{% macro text_code(x, keys) %}
TRY_ELEMENT_AT(MAP_FROM_ARRAYS(ARRAY({{ keys | join(', ') }}), SEQUENCE(0, {{ keys | length - 1 }})), {{ x }})
{% endmacro %}

{% macro item_at(index, items, type) %}
GET(ARRAY({{ items | join(', ') }}), CAST({{ index }} AS INT))
{% endmacro %}
