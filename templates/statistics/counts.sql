{# The commonest values of several columns in one scan. `rows` has the columns v0, v1, ... #}
{% macro commonest(rows, is_text, limit) %}
{% set columns = range(is_text | length) %}
SELECT t.which, t.n, t.kinds{% for i in columns %}, t.v{{ i }}{% endfor %}

FROM (
  SELECT
    t.which, t.n,{% for i in columns %} t.v{{ i }},{% endfor %}

    COUNT(*) OVER (PARTITION BY t.which) AS kinds,
    ROW_NUMBER() OVER (
      PARTITION BY t.which
      ORDER BY
        {# The missing value comes first, so that the limit never cuts it off. #}
        CASE WHEN {% for i in columns %}t.v{{ i }} IS NULL{{ ' AND ' if not loop.last else '' }}{% endfor %} THEN 0 ELSE 1 END,
        t.n DESC
        {% for i in columns %}
        , {{ dialect.text.by_code_point('t.v' ~ i) if is_text[i] else 't.v' ~ i }}
        {% endfor %}
    ) AS place
  FROM (
    SELECT
      CASE{% for i in columns %} WHEN GROUPING(t.v{{ i }}) = 0 THEN {{ i }}{% endfor %} END AS which,
      COUNT(*) AS n{% for i in columns %}, t.v{{ i }}{% endfor %}

    FROM {{ rows }} AS t
    GROUP BY GROUPING SETS ({% for i in columns %}(t.v{{ i }}){{ ', ' if not loop.last else '' }}{% endfor %})
  ) AS t
) AS t
WHERE t.place <= {{ limit }}
{% endmacro %}
