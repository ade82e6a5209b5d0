{# Patterns are in the part of POSIX that every engine reads alike. #}

{# Of letters of every script. #}
{% macro lower(x) %} LOWER({{ x }}) {% endmacro %}
{% macro upper(x) %} UPPER({{ x }}) {% endmacro %}

{% macro replace_all(x, pattern, replacement) %} REGEXP_REPLACE({{ x }}, {{ pattern }}, {{ replacement }}, 'g') {% endmacro %}

{# Each match becomes its first group, then `middle`, then its second group. #}
{% macro replace_between(x, pattern, middle) %}
{{ dialect.cleaning.replace_all(x, pattern, "'\\1' || " ~ middle ~ " || '\\2'") }}
{% endmacro %}

{# What the pattern's only group matches. Without a match, NULL or the empty text. #}
{% macro captured(x, pattern) %} REGEXP_EXTRACT({{ x }}, {{ pattern }}, 1) {% endmacro %}

{# `marks` matches the accents that are characters of their own, and `unusual` what is neither Latin nor Greek. #}
{% macro without_accents(x, accented, plain, marks, unusual) %}
TRANSLATE({{ dialect.cleaning.replace_all(x, marks, "''") }}, {{ accented }}, {{ plain }})
{% endmacro %}
