{# Read from the wall clock, so that the session's time zone has no say. TIMESTAMPDIFF would shift the hour
   that the zone skips in spring. #}
{% macro microseconds(x) %}
CASE
  WHEN TYPEOF({{ x }}) = 'timestamp' THEN UNIX_MICROS(CAST({{ x }} AS TIMESTAMP))
  ELSE CAST(CAST(CAST({{ x }} AS TIMESTAMP_NTZ) - TIMESTAMP_NTZ '1970-01-01 00:00:00' AS DECIMAL(20, 6)) * 1000000 AS BIGINT)
END
{% endmacro %}
