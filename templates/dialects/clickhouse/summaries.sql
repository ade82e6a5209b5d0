{% import 'statistics/in_query.sql' as in_query %}

{% macro deviation(x, keys) %} stddevSampStable({{ x }}){{ in_query.over(keys) }} {% endmacro %}
{% macro median(x) %} quantileExactInclusive(0.5)({{ x }}) {% endmacro %}
{% macro quantile(x, share) %} quantileExactInclusive({{ share }})({{ x }}) {% endmacro %}
