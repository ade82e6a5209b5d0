{% macro by_code_point(x) %} {{ x }} {% endmacro %}
{% macro character(code) %} CHR({{ code }}) {% endmacro %}

{# Text that takes only the declared values. Only DuckDB stores it differently. #}
{% macro as_enum(x, values) %} {{ x }} {% endmacro %}
