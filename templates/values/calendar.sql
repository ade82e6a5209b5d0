{# Arithmetic of the Gregorian calendar, for the years from 1. #}

{% macro is_leap(year) %} ({{ year }} % 4 = 0 AND ({{ year }} % 100 <> 0 OR {{ year }} % 400 = 0)) {% endmacro %}
{% macro year_length(year) %} CASE WHEN {{ is_leap(year) }} THEN 366 ELSE 365 END {% endmacro %}

{% macro month_length(year, month) %}
CASE
  WHEN {{ dialect.lookup.among(month, [1, 3, 5, 7, 8, 10, 12]) }} THEN 31
  WHEN {{ month }} IN (4, 6, 9, 11) THEN 30
  WHEN {{ month }} = 2 THEN CASE WHEN {{ is_leap(year) }} THEN 29 ELSE 28 END
END
{% endmacro %}

{# The days from 1970 to the start of the year. #}
{% macro days_to_year(year) %}
{% set past %}({{ year }} - 1){% endset %}
{{ past }} * 365 + {{ dialect.numbers.quotient(past, 4) }} - {{ dialect.numbers.quotient(past, 100) }}
  + {{ dialect.numbers.quotient(past, 400) }} - 719162
{% endmacro %}

{# The days from the start of the year to the start of the month. #}
{% macro days_to_month(year, month) %}
{{ dialect.numbers.quotient('367 * ' ~ month ~ ' - 362', 12) }}
  - CASE WHEN {{ month }} <= 2 THEN 0 WHEN {{ is_leap(year) }} THEN 1 ELSE 2 END
{% endmacro %}

{# These two go down, also below zero. #}
{% macro modulo(n, size) %} ({{ n }} % {{ size }} + {{ size }}) % {{ size }} {% endmacro %}
{% macro floor_quotient(n, size) %} {{ dialect.numbers.quotient(n ~ ' - ' ~ modulo(n, size), size) }} {% endmacro %}
