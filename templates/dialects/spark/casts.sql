{% macro fails(message, text) %}
CASE WHEN {{ text }} IS NOT NULL THEN RAISE_ERROR({{ message }} || ': ' || {{ text }}) IS NULL END
{% endmacro %}

{% macro shortest_digits(x) %}
REGEXP_REPLACE(CAST(CAST(CAST({{ x }} AS STRING) AS DECIMAL(38, 21)) AS STRING), '[.]?0+$', '')
{% endmacro %}

{% macro utc_clock(x) %}
CASE
  WHEN TYPEOF({{ x }}) = 'timestamp' THEN CONVERT_TIMEZONE(CURRENT_TIMEZONE(), 'UTC', CAST({{ x }} AS TIMESTAMP_NTZ))
  ELSE CAST({{ x }} AS TIMESTAMP_NTZ)
END
{% endmacro %}

{% macro utc_instant(x) %} CAST(CAST(CAST({{ x }} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP) {% endmacro %}
{% macro add_minutes(x, minutes) %} TIMESTAMPADD(MINUTE, {{ minutes }}, {{ x }}) {% endmacro %}

{# FLOOR would give a BIGINT, and so cap large doubles silently. #}
{% macro nearest_whole(x) %} ROUND({{ x }}) {% endmacro %}
