{% macro repeated(rows, times, copy) %}
SELECT t.*, CAST(c.INDEX AS BIGINT) AS {{ copy }}
FROM {{ rows }} AS t, LATERAL FLATTEN(INPUT => ARRAY_GENERATE_RANGE(0, {{ times }})) AS c
{% endmacro %}

{% macro full_match(x, pattern) %} REGEXP_LIKE({{ x }}, {{ pattern }}) {% endmacro %}
