{% macro shortest_digits(x) %} CAST({{ x }} AS TEXT) {% endmacro %}
{% macro date_as_text(x) %} TO_CHAR({{ x }}, 'YYYY-MM-DD') {% endmacro %}
{% macro timestamp_as_text(x) %} RTRIM(RTRIM(TO_CHAR({{ x }}, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.') {% endmacro %}
{% macro utc_clock(x) %} {{ x }} AT TIME ZONE 'UTC' {% endmacro %}
{% macro utc_instant(x) %} CAST({{ x }} AS TIMESTAMP) AT TIME ZONE 'UTC' {% endmacro %}
{% macro add_minutes(x, minutes) %} {{ x }} + {{ minutes }} * INTERVAL '1 minute' {% endmacro %}
