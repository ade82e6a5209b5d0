{% import 'statistics/in_query.sql' as in_query %}

{# A sample's standard deviation, sound far from the origin. #}
{% macro deviation(x, keys) %} STDDEV_SAMP({{ x }}){{ in_query.over(keys) }} {% endmacro %}
