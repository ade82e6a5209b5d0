{% macro lines(text) %} SELECT line FROM UNNEST(SPLIT({{ text }}, ';')) AS line {% endmacro %}
{% macro field(line, number) %} NULLIF(SPLIT({{ line }}, ',')[ORDINAL({{ number }})], '') {% endmacro %}
