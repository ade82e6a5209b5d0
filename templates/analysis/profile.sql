{% macro grid_cell(x, low, high, cells) %} FLOOR(({{ x }} / 2 - {{ low }} / 2) / ({{ high }} / 2 - {{ low }} / 2) * {{ cells }}) {% endmacro %}
