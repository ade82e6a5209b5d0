{% import 'common.sql' as common %}

{# The index of x among many texts, or NULL. #}
{% macro text_code(x, keys, bitmap) %} {{ common.index_of(x, keys) }} {% endmacro %}

{# One of many literals, by an index from 0. #}
{% macro item_at(index, items, type) %} {{ common.item_at(index, items) }} {% endmacro %}

{# A double's leading binary digits, or NULL if it is larger than any key. #}
{% macro scaled_to_whole(x, largest, scale) %}
CAST(FLOOR(CASE WHEN ABS({{ x }}) <= {{ largest }} THEN {{ x }} END * {{ scale }}) AS BIGINT)
{% endmacro %}

{# One of very many doubles, which `text` also holds as a list. #}
{% macro double_at(index, items, type, text) %} {{ dialect.lookup.item_at(index, items, type) }} {% endmacro %}

{% macro among(x, values) %} {{ x }} IN ({{ values | join(', ') }}) {% endmacro %}
