{# An enum is a hash lookup that, unlike a join, keeps the rows in order. #}
{% macro text_code(x, keys) %}
CAST(ENUM_CODE(TRY_CAST({{ x }} AS ENUM({{ keys | join(', ') }}))) AS INTEGER)
{% endmacro %}

{% macro item_at(index, items, type) %}
LIST_EXTRACT([{{ items | join(', ') }}], {{ index }} + 1)
{% endmacro %}

{# Parsing so many literals would take far more time and memory. #}
{% macro double_at(index, items, type, text) %} LIST_EXTRACT(CAST({{ text }} AS DOUBLE[]), {{ index }} + 1) {% endmacro %}
