{% macro settings() %}
SET max_query_size = 268435456, max_ast_elements = 50000000, max_expanded_ast_elements = 50000000, session_timezone = 'UTC'
{% endmacro %}

{% macro current_schema() %} SELECT '' AS catalog, currentDatabase() AS name {% endmacro %}
{% macro read_parquet(path) %} SELECT * FROM file({{ path }}, Parquet) {% endmacro %}

{% macro create(query, name, kind, replace) %}
CREATE {{ 'OR REPLACE ' if replace else '' }}{{ kind }} {{ name }} {{ 'ENGINE = MergeTree ORDER BY tuple()' if kind == 'TABLE' else '' }} AS {{ query }}
{% endmacro %}
