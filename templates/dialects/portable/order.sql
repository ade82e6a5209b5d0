{# A value near the bottom or top of a few rows. It only guides a scan, so the very end will do. #}
{% macro near_end(x, top) %} {{ 'MAX' if top else 'MIN' }}({{ x }}) {% endmacro %}
