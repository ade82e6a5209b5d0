{% macro numbered(x, index, start, unseen) %}
{% set number = index if start is none else index ~ ' + ' ~ start %}
{% if unseen is none %}
CAST({{ number }} AS INTEGER)
{% else %}
CAST(CASE WHEN {{ x }} IS NOT NULL THEN COALESCE({{ number }}, {{ unseen }}) END AS INTEGER)
{% endif %}
{% endmacro %}
