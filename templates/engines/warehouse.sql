{# Statements that several engines spell alike. Each dialect's statements.sql takes those that it can run. #}
{% macro create(query, name, kind, replace) %}
CREATE {{ 'OR REPLACE ' if replace else '' }}{{ kind }} {{ name }} AS {{ query }}
{% endmacro %}

{% macro insert(name, rows) %}
INSERT INTO {{ name }} VALUES {% for row in rows %}({{ row }}){{ ', ' if not loop.last else '' }}{% endfor %}
{% endmacro %}
