{% macro repeated(rows, times, copy) %}
SELECT t.*, GENERATE_SERIES(0, CAST({{ times }} AS BIGINT) - 1) AS {{ copy }}
FROM {{ rows }} AS t
{% endmacro %}

{# Arrays take two NULLs as equal, and unlike IS NOT DISTINCT FROM they can be hashed. #}
{% macro same(a, b) %} ARRAY[{{ a }}] = ARRAY[{{ b }}] {% endmacro %}

{# (?p) keeps the dot from matching a line break. #}
{% macro full_match(x, pattern) %} {{ x }} ~ ('(?p)^(?:' || {{ pattern }} || ')$') {% endmacro %}
