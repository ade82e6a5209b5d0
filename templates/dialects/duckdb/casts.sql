{% macro fails(message, text) %} ERROR({{ message }} || ': ' || {{ text }}) {% endmacro %}

{% macro nearest_whole(x) %} ROUND({{ x }}) {% endmacro %}
{% macro double_as_text(x) %} CAST({{ x }} AS VARCHAR) {% endmacro %}

{# Between an instant and what clocks show in UTC, whatever the session's time zone. #}
{% macro utc_clock(x) %} MAKE_TIMESTAMP(EPOCH_US({{ x }})) {% endmacro %}
{% macro utc_instant(x) %} TIMEZONE('UTC', CAST({{ x }} AS TIMESTAMP)) {% endmacro %}
{% macro add_minutes(x, minutes) %} {{ x }} + TO_MINUTES({{ minutes }}) {% endmacro %}

{% macro explained(value, text, type, complaint) %}
{% set tried = 'LEFT(' ~ text ~ ', 10) AS DATE' if type.family == 'temporal' else text ~ ' AS ' ~ type %}
CASE
  {# -0.4 rounds to 0, though DuckDB would not cast it to an unsigned type. #}
  WHEN TRY_CAST({{ tried }}) IS NOT NULL{% if type.whole_range and type.whole_range[0] == 0 %} OR ABS(TRY_CAST({{ text }} AS DOUBLE)) < 0.5{% endif %} THEN {{ value }}
  WHEN {{ fails(complaint, text) }} THEN NULL
END
{% endmacro %}
