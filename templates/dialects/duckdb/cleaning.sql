{# STRIP_ACCENTS is far faster, but would also take the vowels out of other scripts. #}
{% macro without_accents(x, accented, plain, marks, unusual) %}
CASE
  WHEN REGEXP_MATCHES({{ x }}, {{ unusual }})
    THEN TRANSLATE(REGEXP_REPLACE({{ x }}, {{ marks }}, '', 'g'), {{ accented }}, {{ plain }})
  ELSE STRIP_ACCENTS({{ x }})
END
{% endmacro %}
