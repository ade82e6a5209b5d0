{% import 'common.sql' as common %}

{# The index of x among many texts, or NULL. #}
{% macro text_code(x, keys) %} {{ common.index_of(x, keys) }} {% endmacro %}

{# One of many literals, by an index from 0. #}
{% macro item_at(index, items, type) %} {{ common.item_at(index, items) }} {% endmacro %}
