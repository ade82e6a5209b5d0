{# STRIP_ACCENTS is far faster, but would also take the vowels out of other scripts. #}
{% macro without_accents(x, accented, plain, marks, unusual) %}
CASE
  WHEN STRLEN({{ x }}) = LENGTH({{ x }}) THEN {{ x }}
  WHEN NOT REGEXP_MATCHES({{ x }}, {{ unusual }}) THEN STRIP_ACCENTS({{ x }})
  WHEN STRIP_ACCENTS({{ x }}) = {{ x }} THEN {{ x }}
  ELSE TRANSLATE(REGEXP_REPLACE({{ x }}, {{ marks }}, '', 'g'), {{ accented }}, {{ plain }})
END
{% endmacro %}
