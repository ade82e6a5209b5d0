{% macro repeated(rows, times, copy) %}
SELECT t.*, {{ copy }}
FROM {{ rows }} AS t
CROSS JOIN UNNEST(GENERATE_ARRAY(0, {{ times }} - 1)) AS {{ copy }}
{% endmacro %}

{% macro fail_if(condition, message) %} IF({{ condition }}, ERROR({{ message }}), TRUE) {% endmacro %}
