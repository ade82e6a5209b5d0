{# The subquery builds the object once, and jsonb finds a key by binary search. #}
{% macro text_code(x, keys) %}
CAST((
  SELECT JSONB_OBJECT_AGG(k.key, k.place - 1)
  FROM UNNEST(ARRAY[{{ keys | join(', ') }}]) WITH ORDINALITY AS k(key, place)
) -> CAST({{ x }} AS TEXT) AS INTEGER)
{% endmacro %}

{# Arrays of text are walked from their start, where jsonb arrays are indexed. #}
{% macro item_at(index, items, type) %}
{% if type.kind == 'text' %}
(SELECT TO_JSONB(ARRAY[{{ items | join(', ') }}])) ->> CAST({{ index }} AS INTEGER)
{% else %}
(ARRAY[{{ items | join(', ') }}])[{{ index }} + 1]
{% endif %}
{% endmacro %}
