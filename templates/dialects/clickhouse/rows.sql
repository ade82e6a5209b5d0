{% macro repeated(rows, times, copy) %}
SELECT t.*, toInt64(arrayJoin(range(toUInt64(greatest(ifNull({{ times }}, 0), 0))))) AS {{ copy }}
FROM {{ rows }} AS t
{% endmacro %}

{% macro fail_if(condition, message) %} throwIf(ifNull({{ condition }}, false), {{ message }}) = 0 {% endmacro %}

{% macro full_match(x, pattern) %} match({{ x }}, concat('(?-s)^(?:', {{ pattern }}, ')$')) = 1 {% endmacro %}
