{# An enum is a hash lookup that, unlike a join, keeps the rows in order. But each cast that fails writes a message with
   every key, so a bitmap of the keys' hashes, which DuckDB builds once, turns most other texts away first. #}
{% macro text_code(x, keys, bitmap) %}
{% set joined, separator, last = bitmap %}
CASE
  WHEN GET_BIT(
    LIST_AGGREGATE(
      LIST_TRANSFORM(STRING_SPLIT({{ joined }}, {{ separator }}), lambda k: CAST(HASH(ENCODE(k)) & {{ last }} AS INTEGER)),
      'bitstring_agg', 0, {{ last }}
    ),
    CAST(HASH(ENCODE(CAST({{ x }} AS VARCHAR))) & {{ last }} AS INTEGER)
  ) = 1
  THEN CAST(ENUM_CODE(TRY_CAST({{ x }} AS ENUM({{ keys | join(', ') }}))) AS INTEGER)
END
{% endmacro %}

{% macro item_at(index, items, type) %}
LIST_EXTRACT([{{ items | join(', ') }}], {{ index }} + 1)
{% endmacro %}

{# Parsing so many literals would take far more time and memory. #}
{% macro double_at(index, items, type, text) %} LIST_EXTRACT(CAST({{ text }} AS DOUBLE[]), {{ index }} + 1) {% endmacro %}

{# DuckDB turns an IN of five values or more into a join, which loses the rows' order. #}
{% macro among(x, values) %}
{% if values | length <= 40 %}
{% for few in values | batch(4) %}
{{ x }} IN ({{ few | join(', ') }}){{ ' OR' if not loop.last else '' }}
{% endfor %}
{% else %}
CASE WHEN {{ x }} IS NOT NULL THEN LIST_POSITION([{{ values | join(', ') }}], {{ x }}) IS NOT NULL END
{% endif %}
{% endmacro %}
