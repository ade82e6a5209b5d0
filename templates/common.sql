{# Operators and glue. Arguments arrive as placeholders and get parentheses where they need them. #}

{% macro add(a, b) %} {{ a }} + {{ b }} {% endmacro %}
{% macro subtract(a, b) %} {{ a }} - {{ b }} {% endmacro %}
{% macro multiply(a, b) %} {{ a }} * {{ b }} {% endmacro %}
{% macro divide(a, b) %} {{ a }} / {{ b }} {% endmacro %}
{% macro remainder(a, b) %} {{ a }} % {{ b }} {% endmacro %}
{% macro negative(a) %} -{{ a }} {% endmacro %}
{% macro magnitude(a) %} ABS({{ a }}) {% endmacro %}
{% macro total(terms) %} {{ terms | join(' + ') }} {% endmacro %}

{% macro equal(a, b) %} {{ a }} = {{ b }} {% endmacro %}
{% macro less(a, b) %} {{ a }} < {{ b }} {% endmacro %}
{% macro greater(a, b) %} {{ a }} > {{ b }} {% endmacro %}
{% macro at_most(a, b) %} {{ a }} <= {{ b }} {% endmacro %}
{% macro at_least(a, b) %} {{ a }} >= {{ b }} {% endmacro %}
{% macro between(x, low, high) %} {{ x }} BETWEEN {{ low }} AND {{ high }} {% endmacro %}
{% macro one_of(x, values) %} {{ dialect.lookup.among(x, values) }} {% endmacro %}
{% macro is_missing(x) %} {{ x }} IS NULL {% endmacro %}
{% macro is_present(x) %} {{ x }} IS NOT NULL {% endmacro %}

{% macro both(a, b) %} {{ a }} AND {{ b }} {% endmacro %}
{% macro either(a, b) %} {{ a }} OR {{ b }} {% endmacro %}
{% macro negation(a) %} NOT {{ a }} {% endmacro %}
{% macro all_of(conditions) %} {{ conditions | join(' AND ') }} {% endmacro %}
{% macro any_of(conditions) %} {{ conditions | join(' OR ') }} {% endmacro %}

{% macro cast(x, type) %} CAST({{ x }} AS {{ type }}) {% endmacro %}
{% macro coalesce(x, default) %} COALESCE({{ x }}, {{ default }}) {% endmacro %}
{% macro divisor(x) %} COALESCE(NULLIF({{ x }}, 0), 1) {% endmacro %}
{% macro flag(condition) %} CAST(CASE WHEN {{ condition }} THEN 1 ELSE 0 END AS TINYINT) {% endmacro %}
{% macro zero_or_one(x) %} CASE WHEN {{ x }} THEN 1 WHEN NOT {{ x }} THEN 0 END {% endmacro %}

{% macro cases(branches, otherwise) %}
CASE
  {% for condition, value in branches %}
  WHEN {{ condition }} THEN {{ value }}
  {% endfor %}
  {% if otherwise is not none %}
  ELSE {{ otherwise }}
  {% endif %}
END
{% endmacro %}

{% macro index_of(x, keys) %}
CASE {{ x }}
  {% for key in keys %}
  WHEN {{ key }} THEN {{ loop.index0 }}
  {% endfor %}
END
{% endmacro %}

{% macro item_at(index, items) %}
CASE {{ index }}
  {% for item in items %}
  WHEN {{ loop.index0 }} THEN {{ item }}
  {% endfor %}
END
{% endmacro %}
