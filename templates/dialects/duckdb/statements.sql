{# Caching file contents would only double the memory that the operating system's cache already uses. #}
{% macro settings(spill_folder) %}
SET GLOBAL autoinstall_known_extensions = false;
SET GLOBAL enable_external_file_cache = false;
SET GLOBAL parquet_metadata_cache = true;
SET GLOBAL TimeZone = 'UTC';
{% if spill_folder is not none %}
SET GLOBAL temp_directory = {{ spill_folder }};
{% endif %}
{% endmacro %}

{# Progress is measured, and sqlprep prints it on standard error itself. #}
{% macro session_settings() %}
SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET python_enable_replacements = false
{% endmacro %}

{% macro current_schema() %} SELECT CURRENT_DATABASE(), CURRENT_SCHEMA() {% endmacro %}
{% macro attach_scratch(name) %} ATTACH IF NOT EXISTS ':memory:' AS {{ name }} (READ_WRITE) {% endmacro %}
{% macro drop_table(name) %} DROP TABLE IF EXISTS {{ name }} {% endmacro %}

{% macro create(query, name, kind, replace) %}
CREATE {{ 'OR REPLACE ' if replace else '' }}{{ kind }} {{ name }} AS {{ query }}
{% endmacro %}

{# A small dictionary limit stops the writer from hashing columns of measurements in vain. #}
{% macro write_parquet(query, path) %}
COPY ({{ query }}) TO {{ path }} (FORMAT parquet, DICTIONARY_SIZE_LIMIT 2048, WRITE_BLOOM_FILTER false, USE_TMP_FILE false)
{% endmacro %}

{% macro write_csv(query, path, delimiter, compression) %}
COPY ({{ query }}) TO {{ path }} (FORMAT csv, HEADER, DELIMITER {{ delimiter }}, COMPRESSION {{ compression }}, USE_TMP_FILE false)
{% endmacro %}
