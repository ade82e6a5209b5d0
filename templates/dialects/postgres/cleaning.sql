{# The database's own collation may know only ASCII, or follow Turkish rules. #}
{% macro lower(x) %} LOWER({{ x }} COLLATE "und-x-icu") COLLATE "default" {% endmacro %}
{% macro upper(x) %} UPPER({{ x }} COLLATE "und-x-icu") COLLATE "default" {% endmacro %}

{% macro captured(x, pattern) %} SUBSTRING({{ x }}, {{ pattern }}) {% endmacro %}

{# TRANSLATE walks its whole list for each character, so plain ASCII goes around it. #}
{% macro without_accents(x, accented, plain, marks, unusual) %}
CASE
  WHEN OCTET_LENGTH({{ x }}) = LENGTH({{ x }}) THEN {{ x }}
  ELSE TRANSLATE(REGEXP_REPLACE({{ x }}, {{ marks }}, '', 'g'), {{ accented }}, {{ plain }})
END
{% endmacro %}
