{# Spark has long walked a map from its start. So among many keys this is a binary search, in a sorted constant:
   each round moves `place` on by a smaller power of two, if the key there is not beyond x. #}
{% macro text_code(x, keys, bitmap) %}
{% set n = keys | length %}
{% if n <= 1000 %}
TRY_ELEMENT_AT(MAP_FROM_ARRAYS(ARRAY({{ keys | join(', ') }}), SEQUENCE(0, {{ n - 1 }})), {{ x }})
{% else %}
TRANSFORM(
  ARRAY(SORT_ARRAY(CAST(
    ARRAYS_ZIP(ARRAY({{ keys | join(', ') }}), SEQUENCE(0, {{ n - 1 }})) AS ARRAY<STRUCT<key: STRING, code: INT>>
  ))),
  sorted -> AGGREGATE(
    ARRAY({% for power in range(30, 0, -1) if 2 ** power < n %}{{ 2 ** power }}, {% endfor %}1),
    0,
    (place, stride) -> IF(GET(sorted, place + stride).key <= {{ x }}, place + stride, place),
    place -> IF(sorted[place].key = {{ x }}, sorted[place].code, NULL)
  )
)[0]
{% endif %}
{% endmacro %}

{% macro item_at(index, items, type) %}
GET(ARRAY({{ items | join(', ') }}), CAST({{ index }} AS INT))
{% endmacro %}
