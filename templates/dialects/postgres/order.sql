{% macro at_ranks(x, ranks, fractions) %}
PERCENTILE_DISC(ARRAY[{{ fractions | join(', ') }}]) WITHIN GROUP (ORDER BY {{ x }})
{% endmacro %}
