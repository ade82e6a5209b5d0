{# Compiling hundreds of expressions takes longer than it saves. #}
{% macro settings() %}
SET TIME ZONE 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3; SET standard_conforming_strings = on; SET jit = off
{% endmacro %}

{% macro read_only_snapshot() %} SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY {% endmacro %}
{% macro current_schema() %} SELECT CURRENT_DATABASE(), CURRENT_SCHEMA() {% endmacro %}
{% macro enum_labels(oid) %} SELECT enumlabel FROM pg_enum WHERE enumtypid = {{ oid }} ORDER BY enumsortorder {% endmacro %}
{% macro create(query, name, kind, replace) %} CREATE {{ kind }} {{ name }} AS {{ query }} {% endmacro %}
{% macro drop(name, kind) %} DROP {{ kind }} IF EXISTS {{ name }} {% endmacro %}
{% macro copy_out(query) %} COPY ({{ query }}) TO STDOUT (FORMAT csv) {% endmacro %}
{% macro copy_in(name) %} COPY {{ name }} FROM STDIN (FORMAT csv) {% endmacro %}
