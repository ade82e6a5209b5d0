{# For users' expressions. Places in text count characters, from 1. #}
{% macro length(x) %} LENGTH({{ x }}) {% endmacro %}
{% macro position(x, sought) %} STRPOS({{ x }}, {{ sought }}) {% endmacro %}
{% macro substring(x, start, length) %} SUBSTRING({{ x }}, CAST({{ start }} AS INTEGER), CAST({{ length }} AS INTEGER)) {% endmacro %}

{# Past the last part, NULL or the empty text. #}
{% macro split_part(x, separator, place) %} SPLIT_PART({{ x }}, {{ separator }}, {{ place }}) {% endmacro %}

{# Anywhere in the text. #}
{% macro matches(x, pattern) %} REGEXP_MATCHES({{ x }}, {{ pattern }}) {% endmacro %}

{# Halves go away from zero. #}
{% macro rounded_decimal(x, digits) %} ROUND({{ x }}, {{ digits }}) {% endmacro %}

