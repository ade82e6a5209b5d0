{% macro item_at(index, items, type) %} [{{ items | join(', ') }}][SAFE_OFFSET({{ index }})] {% endmacro %}
