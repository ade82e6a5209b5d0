{% import 'common.sql' as common %}

{# As the portable form, but a long list is spared the time of its translation. #}
{% macro text_code(x, keys, bitmap) %} {{ common.index_of(x, keys) }} {% endmacro %}
{% macro item_at(index, items, type) %} {{ common.item_at(index, items) }} {% endmacro %}
