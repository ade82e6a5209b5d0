{% macro step(x, low, width, first) %} CEIL(({{ x }} - {{ low }}) / {{ width }}) + {{ first }} {% endmacro %}
