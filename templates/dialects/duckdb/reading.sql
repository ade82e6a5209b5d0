{% macro parquet(paths, hive) %}
read_parquet([{{ paths | join(', ') }}], hive_partitioning = {{ hive }}{{ ', union_by_name = true' if paths | length > 1 else '' }})
{% endmacro %}

{% macro csv(paths) %}
read_csv([{{ paths | join(', ') }}], sample_size = -1, union_by_name = true, hive_partitioning = false)
{% endmacro %}

{% macro no_rows() %} range(0) {% endmacro %}
