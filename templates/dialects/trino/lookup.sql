{# A CASE of thousands of branches outgrows the largest method that Trino can compile. #}
{% macro text_code(x, keys, bitmap) %}
CAST(NULLIF(ARRAY_POSITION(ARRAY[{{ keys | join(', ') }}], {{ x }}), 0) - 1 AS INTEGER)
{% endmacro %}

{% macro item_at(index, items, type) %} ELEMENT_AT(ARRAY[{{ items | join(', ') }}], {{ index }} + 1) {% endmacro %}
