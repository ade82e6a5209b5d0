{# Days and microseconds count from the start of 1970. No time zone has a say. #}

{% macro days(date) %} DATE_DIFF('day', CAST('1970-01-01' AS DATE), {{ date }}) {% endmacro %}

{# `general` reads the text field by field. An engine may instead read one that matches `pattern` by `format`. #}
{% macro parsed(text, pattern, format, general, type) %} {{ general }} {% endmacro %}
