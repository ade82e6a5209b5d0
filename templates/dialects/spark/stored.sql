{% import 'models/stored.sql' as stored %}

{% macro table(rows) %} FROM_JSON({{ rows }}, 'ARRAY<ARRAY<DOUBLE>>') {% endmacro %}

{% macro stored_values(place) %} GET(_sp_row, {{ place }}) {% endmacro %}

{% macro nearest(gap, rows, size, width, k, wanted) %}
CASE WHEN {{ wanted }} THEN SLICE(SORT_ARRAY(TRANSFORM(
  TRANSFORM({{ table(rows) }}, _sp_row -> ARRAY({{ gap }}, {{ stored_values(width) }}, {{ stored_values(width + 1) }})),
  _sp_near -> ARRAY({{ stored.steady('_sp_near[0]') }}, _sp_near[1], _sp_near[2])
)), 1, {{ k }}) END
{% endmacro %}

{% macro field(neighbours, place, field) %} GET(GET({{ neighbours }}, {{ place }}), {{ field }}) {% endmacro %}

{% macro total(term, rows, size, width) %}
AGGREGATE({{ table(rows) }}, 0D, (_sp_sum, _sp_row) -> _sp_sum + {{ term }})
{% endmacro %}
