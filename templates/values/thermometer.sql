{% macro reaches(number, mark) %} CAST(CAST({{ number }} >= {{ mark }} AS INTEGER) AS TINYINT) {% endmacro %}
