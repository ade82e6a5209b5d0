{% macro bucket(text, buckets) %} CAST({{ dialect.hashing.text_hash(text) }} % {{ buckets }} AS INTEGER) {% endmacro %}
