{% import 'models/stored.sql' as stored %}

{% macro table(rows) %} CAST(JSON_PARSE({{ rows }}) AS ARRAY(ARRAY(DOUBLE))) {% endmacro %}

{% macro stored_values(place) %} ELEMENT_AT(_sp_row, {{ place + 1 }}) {% endmacro %}

{% macro nearest(gap, rows, size, width, k, wanted) %}
CASE WHEN {{ wanted }} THEN SLICE(ARRAY_SORT(TRANSFORM(
  TRANSFORM({{ table(rows) }}, _sp_row -> ARRAY[{{ gap }}, {{ stored_values(width) }}, {{ stored_values(width + 1) }}]),
  _sp_near -> ARRAY[{{ stored.steady('_sp_near[1]') }}, _sp_near[2], _sp_near[3]]
)), 1, {{ k }}) END
{% endmacro %}

{% macro field(neighbours, place, field) %}
ELEMENT_AT(ELEMENT_AT({{ neighbours }}, {{ place | int + 1 }}), {{ field | int + 1 }})
{% endmacro %}

{% macro total(term, rows, size, width) %}
REDUCE({{ table(rows) }}, 0e0, (_sp_sum, _sp_row) -> _sp_sum + {{ term }}, _sp_sum -> _sp_sum)
{% endmacro %}
