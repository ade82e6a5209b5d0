{% macro fails(message, text) %} IF({{ text }} IS NULL, FALSE, ERROR({{ message }} || ': ' || {{ text }})) {% endmacro %}

{# A cast takes no precision here, so the value is rounded and checked. #}
{% macro exact_as_decimal(x, type) %}
{% set precision, scale = type.digits %}
{% set value %}ROUND(CAST({{ x }} AS BIGNUMERIC), {{ scale }}){% endset %}
CAST(IF(ABS({{ value }}) >= BIGNUMERIC '1e{{ precision - scale }}', ERROR('cannot cast this value to {{ type }}'), {{ value }})
  AS {{ 'NUMERIC' if scale <= 9 and precision - scale <= 29 else 'BIGNUMERIC' }})
{% endmacro %}

{% macro text_as_decimal(text, type) %} {{ exact_as_decimal(text, type) }} {% endmacro %}
{% macro double_as_decimal(x, type) %} {{ exact_as_decimal('CAST(' ~ x ~ ' AS STRING)', type) }} {% endmacro %}
{% macro decimal_as_text(x, type) %} FORMAT('%.{{ type.digits[1] }}f', {{ x }}) {% endmacro %}
{% macro timestamp_as_text(x) %} FORMAT_DATETIME('%Y-%m-%d %H:%M:%E*S', CAST({{ x }} AS DATETIME)) {% endmacro %}
{% macro utc_clock(x) %} DATETIME({{ x }}, 'UTC') {% endmacro %}
{% macro utc_instant(x) %} TIMESTAMP(CAST({{ x }} AS DATETIME), 'UTC') {% endmacro %}
{% macro add_minutes(x, minutes) %} DATETIME_ADD({{ x }}, INTERVAL {{ minutes }} MINUTE) {% endmacro %}
{% macro nearest_whole(x) %} ROUND({{ x }}) {% endmacro %}
