{# Read from the wall clock, so that the session's time zone has no say. #}
{% macro microseconds(x) %}
CASE
  WHEN TYPEOF({{ x }}) = 'timestamp' THEN UNIX_MICROS(CAST({{ x }} AS TIMESTAMP))
  ELSE TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', CAST({{ x }} AS TIMESTAMP_NTZ))
END
{% endmacro %}
