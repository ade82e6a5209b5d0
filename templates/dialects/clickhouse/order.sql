{% macro at_ranks(x, ranks, fractions) %}
arrayMap(place -> arraySort(groupArray({{ x }}))[place + 1], [{{ ranks | join(', ') }}])
{% endmacro %}
