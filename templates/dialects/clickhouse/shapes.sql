{% macro stacked(rows, carried, values) %}
SELECT {% for name in carried %}t.{{ name }} AS {{ name }}, {% endfor %}place, x
FROM {{ rows }} AS t
ARRAY JOIN range({{ values | length }}) AS place, [{{ values | join(', ') }}] AS x
{% endmacro %}

{% macro lines(text) %} SELECT arrayJoin(splitByChar(';', {{ text }})) AS line {% endmacro %}
{% macro field(line, number) %} nullIf(splitByChar(',', {{ line }})[{{ number }}], '') {% endmacro %}
