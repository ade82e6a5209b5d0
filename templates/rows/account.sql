{% macro counts(counted) %}
{% for rows in counted %}
SELECT {{ loop.index0 }} AS which, t.n FROM {{ rows }} AS t{{ '\nUNION ALL' if not loop.last else '' }}
{% endfor %}
{% endmacro %}
