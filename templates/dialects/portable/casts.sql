{% import 'values/cast.sql' as cast %}

{# A condition that stops the query, unless the text is NULL. The failed cast quotes the message. #}
{% macro fails(message, text) %} CAST({{ message }} || ': ' || {{ text }} AS INTEGER) = 0 {% endmacro %}

{% macro without_suffix(text, pattern) %} REGEXP_REPLACE({{ text }}, {{ pattern }}, '') {% endmacro %}

{# Of digits with or without a sign. #}
{% macro text_as_integer(text, type) %} CAST({{ text }} AS {{ type }}) {% endmacro %}

{# Halves go away from zero, and too many digits before the point are an error. #}
{% macro text_as_decimal(text, type) %} CAST({{ text }} AS {{ type }}) {% endmacro %}
{% macro exact_as_decimal(x, type) %} CAST({{ x }} AS {{ type }}) {% endmacro %}

{# From its shortest digits, so that 1.005 rounds up as it reads. #}
{% macro double_as_decimal(x, type) %} CAST(CAST({{ x }} AS TEXT) AS {{ type }}) {% endmacro %}

{# A day that does not exist is an error. #}
{% macro text_as_date(text) %} CAST({{ text }} AS DATE) {% endmacro %}
{% macro text_as_timestamp(text) %} CAST({{ text }} AS TIMESTAMP) {% endmacro %}

{# With every digit of its scale, and a zero before the point. #}
{% macro decimal_as_text(x, type) %} CAST(CAST({{ x }} AS DECIMAL(38, {{ type.digits[1] }})) AS TEXT) {% endmacro %}
{% macro date_as_text(x) %} CAST({{ x }} AS TEXT) {% endmacro %}

{# As 2024-03-05 01:30:00.25, without zeros at the end of the fraction. #}
{% macro timestamp_as_text(x) %} CAST(CAST({{ x }} AS TIMESTAMP) AS TEXT) {% endmacro %}

{% macro nearest_whole(x) %} {{ cast.nearest_whole(x) }} {% endmacro %}

{# As DuckDB spells it. Beyond this range engines write exponents, each in its own way. #}
{% macro double_as_text(x) %}
CASE
  WHEN {{ x }} = 0 THEN '0.0'
  WHEN ABS({{ x }}) >= CAST('1e-4' AS DOUBLE) AND ABS({{ x }}) < CAST('1e15' AS DOUBLE)
    THEN {{ dialect.casts.shortest_digits(x) }} || CASE WHEN {{ x }} = FLOOR({{ x }}) THEN '.0' ELSE '' END
  WHEN {{ dialect.casts.fails("'engines spell this number differently, so cast it to a decimal first'", 'CAST(' ~ x ~ ' AS TEXT)') }} THEN NULL
END
{% endmacro %}

{# The value, or where the text does not fit the type, an error with the complaint. Most engines give their own. #}
{% macro explained(value, text, type, complaint) %} {{ value }} {% endmacro %}
