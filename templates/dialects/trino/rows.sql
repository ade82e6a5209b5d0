{# A sequence has at most 10,000 items, so the copies are counted in blocks. #}
{% macro repeated(rows, times, copy) %}
SELECT t.*, b.start + c.place AS {{ copy }}
FROM {{ rows }} AS t
CROSS JOIN UNNEST(SEQUENCE(0, {{ times }} - 1, 10000)) AS b(start)
CROSS JOIN UNNEST(SEQUENCE(0, LEAST({{ times }} - b.start, 10000) - 1)) AS c(place)
{% endmacro %}

{% macro full_match(x, pattern) %} REGEXP_LIKE({{ x }}, '\A(?:' || {{ pattern }} || ')\z') {% endmacro %}
