{# LEAST or GREATEST of the values that are present. #}
{% macro extreme(function, values) %} {{ function }}({{ values | join(', ') }}) {% endmacro %}

{% macro length(x) %} toInt64(lengthUTF8({{ x }})) {% endmacro %}
{% macro position(x, sought) %} toInt64(positionUTF8({{ x }}, {{ sought }})) {% endmacro %}
{% macro substring(x, start, length) %} substringUTF8({{ x }}, {{ start }}, {{ length }}) {% endmacro %}
{% macro split_part(x, separator, place) %} splitByString({{ separator }}, ifNull({{ x }}, ''))[{{ place }}] {% endmacro %}

{# An overflow would wrap around. #}
{% macro checked(a, operator, b) %}
arrayMap(n -> if(throwIf(ifNull(n NOT BETWEEN -9223372036854775808 AND 9223372036854775807, 0), 'integer overflow') = 0, toInt64(n), NULL),
  [toInt128({{ a }}) {{ operator }} {{ b }}])[1]
{% endmacro %}
