{% macro listed(x, pairs, otherwise) %}
CASE {{ x }}
  {% for old, new in pairs %}
  WHEN {{ old }} THEN {{ new }}
  {% endfor %}
  {% if otherwise is not none %}
  ELSE {{ otherwise }}
  {% endif %}
END
{% endmacro %}
