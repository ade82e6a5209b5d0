{% import 'models/stored.sql' as stored %}

{% macro table(rows) %} CAST(PARSE_JSON({{ rows }}) AS ARRAY) {% endmacro %}

{% macro stored_values(place) %} CAST(GET(_sp_row, {{ place }}) AS DOUBLE) {% endmacro %}

{% macro nearest(gap, rows, size, width, k, wanted) %}
CASE WHEN {{ wanted }} THEN ARRAY_SLICE(ARRAY_SORT(TRANSFORM(
  {{ table(rows) }},
  _sp_row -> ARRAY_CONSTRUCT({{ stored.steady(gap) }}, {{ stored_values(width) }}, {{ stored_values(width + 1) }})
)), 0, {{ k }}) END
{% endmacro %}

{% macro field(neighbours, place, field) %} CAST(GET(GET({{ neighbours }}, {{ place }}), {{ field }}) AS DOUBLE) {% endmacro %}

{% macro total(term, rows, size, width) %}
CAST(REDUCE({{ table(rows) }}, CAST(0 AS DOUBLE), (_sp_sum, _sp_row) -> _sp_sum + {{ term }}) AS DOUBLE)
{% endmacro %}
