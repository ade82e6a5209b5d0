{# Casts here give NULL, wrap around or move to the nearest valid day, so each result is checked. #}
{% macro fails(message, text) %} throwIf(isNotNull({{ text }}), {{ message }}) = 1 {% endmacro %}

{% macro text_as_integer(text, type) %}
{% set bits = {'TINYINT': 8, 'SMALLINT': 16, 'INTEGER': 32, 'BIGINT': 64, 'HUGEINT': 128}[type.name.removeprefix('U')] %}
{% set value %}accurateCastOrNull(toInt256OrNull({{ text }}), '{{ 'U' if type.name[0] == 'U' else '' }}Int{{ bits }}'){% endset %}
if(throwIf(isNotNull({{ text }}) AND (isNull({{ value }}) OR ifNull(length({{ text }}), 0) > 70), 'cannot cast this value to {{ type }}') = 0, {{ value }}, NULL)
{% endmacro %}

{% macro text_as_decimal(text, type) %}
{% set precision, scale = type.digits %}
{% set value %}round(toDecimal256OrNull({{ text }}, {{ scale + 1 }}), {{ scale }}){% endset %}
{% set fits %}ifNull(abs({{ value }}) < toDecimal256('1e{{ precision - scale }}', 0), isNull({{ text }})){% endset %}
CAST(if(throwIf(NOT {{ fits }}, 'cannot cast this value to {{ type }}') = 0, {{ value }}, NULL) AS Nullable({{ type }}))
{% endmacro %}

{% macro exact_as_decimal(x, type) %} {{ text_as_decimal('toString(' ~ x ~ ')', type) }} {% endmacro %}
{% macro double_as_decimal(x, type) %} {{ exact_as_decimal(x, type) }} {% endmacro %}

{% macro same_day(value, text, type) %}
if(throwIf(ifNull(substring(toString({{ value }}), 1, 10) = substring({{ text }}, 1, 10), isNull({{ text }})) = 0, 'cannot cast this value to {{ type }}') = 0, {{ value }}, NULL)
{% endmacro %}

{% macro text_as_date(text) %} {{ same_day('toDate32OrNull(' ~ text ~ ')', text, 'DATE') }} {% endmacro %}
{% macro text_as_timestamp(text) %} {{ same_day('toDateTime64OrNull(' ~ text ~ ", 6, 'UTC')", text, 'TIMESTAMP') }} {% endmacro %}

{% macro shortest_digits(x) %} toString({{ x }}) {% endmacro %}
{% macro decimal_as_text(x, type) %} toDecimalString({{ x }}, {{ type.digits[1] }}) {% endmacro %}
{% macro timestamp_as_text(x) %} replaceRegexpOne(toString(toDateTime64({{ x }}, 6, 'UTC')), '[.]0+$|([.][0-9]*[1-9])0+$', '\\1') {% endmacro %}
{% macro utc_clock(x) %} toDateTime64({{ x }}, 6, 'UTC') {% endmacro %}
{% macro utc_instant(x) %} toDateTime64({{ x }}, 6, 'UTC') {% endmacro %}
{% macro add_minutes(x, minutes) %} addMinutes({{ x }}, {{ minutes }}) {% endmacro %}
