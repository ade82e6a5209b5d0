{% macro repeated(rows, times, copy) %}
SELECT t.*, {{ copy }}
FROM {{ rows }} AS t
CROSS JOIN UNNEST(GENERATE_ARRAY(0, {{ times }} - 1)) AS {{ copy }}
{% endmacro %}

{% macro fail_if(condition, message) %} IF({{ condition }}, ERROR({{ message }}), TRUE) {% endmacro %}

{% macro full_match(x, pattern) %} REGEXP_CONTAINS({{ x }}, CONCAT('^(?:', {{ pattern }}, ')$')) {% endmacro %}

{# Adding zero turns -0 into 0. #}
{% macro partition_key(x) %} CAST({{ x }} + 0 AS STRING) {% endmacro %}
