{# The subquery builds the object once, and jsonb finds a key by binary search. #}
{% macro text_code(x, keys, bitmap) %}
CAST((
  SELECT JSONB_OBJECT_AGG(k.key, k.place - 1)
  FROM UNNEST(ARRAY[{{ keys | join(', ') }}]) WITH ORDINALITY AS k(key, place)
) -> CAST({{ x }} AS TEXT) AS INTEGER)
{% endmacro %}

{# An array of text or decimals, or one with a NULL, is walked from its start, where a jsonb array is indexed. #}
{% macro item_at(index, items, type) %}
{% if type.kind in ('text', 'enum', 'decimal') or items | length > 2000 %}
(SELECT TO_JSONB(ARRAY[{{ items | join(', ') }}])) ->> CAST({{ index }} AS INTEGER)
{% else %}
(ARRAY[{{ items | join(', ') }}])[{{ index }} + 1]
{% endif %}
{% endmacro %}
