{% import 'models/stored.sql' as stored %}

{# A lambda holds every pair of a block's rows and an array's items in memory, so a fold takes 32 items at a time. #}
{% macro some(rows) %} arraySlice(JSONExtract({{ rows }}, 'Array(Array(Nullable(Float64)))'), _sp_start + 1, 32) {% endmacro %}
{% macro starts(size) %} range(0, {{ size }}, 32) {% endmacro %}

{% macro stored_values(place) %} arrayElement(_sp_row, {{ place + 1 }}) {% endmacro %}

{% macro nearest(gap, rows, size, width, k, wanted) %}
arrayFold(
  (_sp_best, _sp_start) -> arraySlice(arraySort(arrayConcat(_sp_best, arrayMap(
    _sp_row -> CAST([{{ stored.steady(gap) }}, {{ stored_values(width) }}, {{ stored_values(width + 1) }}] AS Array(Float64)),
    {{ some(rows) }}
  ))), 1, {{ k }}),
  {{ starts('if(' ~ wanted ~ ', ' ~ size ~ ', 0)') }},
  CAST([] AS Array(Array(Float64)))
)
{% endmacro %}

{% macro field(neighbours, place, field) %}
arrayElement(arrayElement({{ neighbours }}, {{ place | int + 1 }}), {{ field | int + 1 }})
{% endmacro %}

{% macro total(term, rows, size, width) %}
arrayFold(
  (_sp_sum, _sp_start) -> _sp_sum + arraySum(_sp_row -> assumeNotNull({{ term }}), {{ some(rows) }}),
  {{ starts(size) }},
  toFloat64(0)
)
{% endmacro %}
