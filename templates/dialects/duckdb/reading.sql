{% macro parquet(paths, hive, text_keys) %}
read_parquet(
  [{{ paths | join(', ') }}], hive_partitioning = {{ hive }}
  {% if paths | length > 1 %}, union_by_name = true{% endif %}
  {% if text_keys %}, hive_types = {{ struct(text_keys) }}{% endif %}
)
{% endmacro %}

{# Every cell as text. Nothing is sniffed, and a row that does not fit is an error. #}
{% macro csv(paths, names, delimiter="','", skip=0, empty_is_text=true) %}
read_csv(
  [{{ paths | join(', ') }}], columns = {{ struct(names) }}, delim = {{ delimiter }}, skip = {{ skip }},
  auto_detect = false, header = false, quote = '"', escape = '"', allow_quoted_nulls = {{ not empty_is_text }},
  compression = 'none', hive_partitioning = false, max_line_size = 33554432, buffer_size = 33554432
)
{% endmacro %}

{% macro struct(names) %} { {% for name in names %}{{ name }}: 'VARCHAR'{{ '' if loop.last else ', ' }}{% endfor %} } {% endmacro %}

{# A blank row sends the file to be mended, which counts such rows. #}
{% macro no_blank_row(cells) %}
CASE
  WHEN {{ cells[0] }} > '!' THEN TRUE
  WHEN TRIM(CONCAT({{ cells | join(', ') }})) = '' THEN ERROR('a blank row')
  ELSE TRUE
END
{% endmacro %}

{# Without `columns`, only to find them. Day-first and month-first dates are not guessed. #}
{% macro json(paths, columns=none) %}
read_json(
  [{{ paths | join(', ') }}], format = 'auto', records = 'true', compression = 'uncompressed', hive_partitioning = false,
  dateformat = '%Y-%m-%d', timestampformat = 'iso',
  {% if columns is none %}
  sample_size = -1, maximum_sample_files = -1, union_by_name = true, map_inference_threshold = -1, field_appearance_threshold = 0
  {% else %}
  columns = { {% for name, type in columns %}{{ name }}: {{ type }}{{ '' if loop.last else ', ' }}{% endfor %} }
  {% endif %}
)
{% endmacro %}

{% macro stacked(parts) %}
{% for part in parts %}
SELECT * FROM {{ part }}{{ '' if loop.last else ' UNION ALL BY NAME' }}
{% endfor %}
{% endmacro %}

{% macro no_rows() %} range(0) {% endmacro %}
