{% macro from_days(days) %} DATE '1970-01-01' + CAST({{ days }} AS INTEGER) {% endmacro %}
{% macro from_microseconds(n) %} MAKE_TIMESTAMP({{ n }}) {% endmacro %}

{# The pattern keeps out what only DuckDB would take, such as the year 24. #}
{% macro parsed(text, pattern, format, general, type) %}
CAST(TRY_STRPTIME(CASE WHEN REGEXP_MATCHES({{ text }}, {{ pattern }}) THEN {{ text }} END, {{ format }}) AS {{ type }})
{% endmacro %}
