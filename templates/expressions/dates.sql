{% import 'values/calendar.sql' as calendar %}

{# In days since 1970. #}
{% macro first_day(year, month) %} {{ calendar.days_to_year(year) }} + ({{ calendar.days_to_month(year, month) }}) {% endmacro %}

{# A month after 31 January is the last day of February. #}
{% macro day_in_month(year, month, day) %}
CASE WHEN {{ day }} > {{ calendar.month_length(year, month) }} THEN {{ calendar.month_length(year, month) }} ELSE {{ day }} END
{% endmacro %}

{% macro checked_day(year, month, day) %}
CASE
  WHEN {{ year }} >= 1 AND {{ day }} BETWEEN 1 AND {{ calendar.month_length(year, month) }}
    THEN {{ first_day(year, month) }} + {{ day }} - 1
  WHEN {{ dialect.casts.fails("'there is no such date'", 'CAST((' ~ year ~ ' * 100 + ' ~ month ~ ') * 100 + ' ~ day ~ ' AS TEXT)') }} THEN NULL
END
{% endmacro %}

{# The number has a 1 before its digits, which keeps their leading zeros. #}
{% macro padded(digits) %} SUBSTRING({{ digits }}, 2) {% endmacro %}
