{% macro lower(x) %} lowerUTF8({{ x }}) {% endmacro %}
{% macro upper(x) %} upperUTF8({{ x }}) {% endmacro %}
{% macro replace_all(x, pattern, replacement) %} replaceRegexpAll({{ x }}, {{ pattern }}, {{ replacement }}) {% endmacro %}
{% macro captured(x, pattern) %} extract({{ x }}, {{ pattern }}) {% endmacro %}

{% macro without_accents(x, accented, plain, marks, unusual) %}
translateUTF8(replaceRegexpAll({{ x }}, {{ marks }}, ''), {{ accented }}, {{ plain }})
{% endmacro %}
