{# DATE_DIFF stops at milliseconds, so the fraction is read from the text. A time without a zone counts as UTC. #}
{% macro microseconds(x) %}
{% set fraction %}CAST(SUBSTR(CAST(CAST({{ x }} AS TIMESTAMP(6)) AS VARCHAR), -6) AS BIGINT){% endset %}
DATE_DIFF('second', TIMESTAMP '1970-01-01 00:00:00', DATE_TRUNC('second', CAST({{ x }} AS TIMESTAMP(6)))) * 1000000
  + {{ fraction }}
  - CASE WHEN TYPEOF({{ x }}) LIKE '%zone' THEN (TIMEZONE_HOUR({{ x }}) * 60 + TIMEZONE_MINUTE({{ x }})) * 60000000 ELSE 0 END
{% endmacro %}
