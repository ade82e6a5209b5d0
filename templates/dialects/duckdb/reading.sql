{% macro parquet(paths, hive) %}
read_parquet([{{ paths | join(', ') }}], hive_partitioning = {{ hive }}{{ ', union_by_name = true' if paths | length > 1 else '' }})
{% endmacro %}

{% macro csv(paths) %}
read_csv([{{ paths | join(', ') }}], sample_size = -1, union_by_name = true, hive_partitioning = false)
{% endmacro %}

{% macro no_rows() %} range(0) {% endmacro %}

{# A scratch file that sqlprep wrote: UTF-8 without a header, with every cell quoted unless it is missing. #}
{% macro spooled(path, names) %}
read_csv(
  {{ path }}, auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', new_line = '\n',
  allow_quoted_nulls = false, hive_partitioning = false,
  columns = { {% for name in names %}{{ name }}: 'VARCHAR'{{ '' if loop.last else ', ' }}{% endfor %} }
)
{% endmacro %}
