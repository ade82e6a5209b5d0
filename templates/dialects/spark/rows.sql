{% macro repeated(rows, times, copy) %}
SELECT t.*, EXPLODE(SEQUENCE(CAST(0 AS BIGINT), {{ times }} - 1)) AS {{ copy }}
FROM {{ rows }} AS t
{% endmacro %}

{% macro fail_if(condition, message) %} CASE WHEN {{ condition }} THEN RAISE_ERROR({{ message }}) ELSE TRUE END {% endmacro %}

{% macro full_match(x, pattern) %} {{ x }} RLIKE CONCAT('^(?:', {{ pattern }}, ')\\z') {% endmacro %}
