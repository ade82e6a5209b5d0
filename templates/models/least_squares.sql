{# What one predictor adds to a prediction. A missing predictor stands at its mean, and so adds nothing. #}
{% macro term(x, centre, slope) %} COALESCE(({{ x }} - {{ centre }}) * {{ slope }}, 0) {% endmacro %}
