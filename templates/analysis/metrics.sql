{# `rows` are the test rows with their actual class, weight and probabilities p0, p1, ... For each of the classes,
   this lowers a threshold through the distinct probabilities, and sums the weight of its own rows (hits) and of the
   others (misses) that have reached it. The area is over all those points. Of many points, only those that cross
   one of `steps` equal shares of the weight are returned. #}
{% macro curves(rows, places, classes, steps) %}
SELECT t.which, t.threshold, t.own, t.others, t.hits, t.misses, t.area
FROM (
  SELECT
    t.which, t.threshold, t.own, t.others, t.hits, t.misses,
    SUM(t.others * (t.hits - t.own / 2)) OVER (PARTITION BY t.which) AS area,
    MAX(t.hits + t.misses) OVER (PARTITION BY t.which) AS everything,
    COUNT(*) OVER (PARTITION BY t.which) AS points
  FROM (
    SELECT
      t.which, t.threshold, t.own, t.others,
      {% for part, name in [('own', 'hits'), ('others', 'misses')] %}
      SUM(t.{{ part }}) OVER (
        PARTITION BY t.which ORDER BY t.threshold DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
      ) AS {{ name }}{{ ',' if loop.first else '' }}
      {% endfor %}
    FROM (
      SELECT t.which, t.threshold, SUM(t.weight * t.is_own) AS own, SUM(t.weight * (1 - t.is_own)) AS others
      FROM (
        SELECT
          c.which,
          t.weight,
          CASE c.which{% for place in places %} WHEN {{ place }} THEN t.p{{ place }}{% endfor %} END AS threshold,
          CASE
            {% for place in places %}
            WHEN c.which = {{ place }} AND t.actual = {{ classes[loop.index0] }} THEN 1
            {% endfor %}
            ELSE 0
          END AS is_own
        FROM {{ rows }} AS t
        CROSS JOIN ({% for place in places %}SELECT {{ place }} AS which{{ ' UNION ALL ' if not loop.last else '' }}{% endfor %}) AS c
      ) AS t
      GROUP BY t.which, t.threshold
    ) AS t
  ) AS t
) AS t
WHERE t.points <= 2 * {{ steps }}
  OR FLOOR((t.hits + t.misses) / t.everything * {{ steps }} + 1e-9)
    > FLOOR((t.hits + t.misses - t.own - t.others) / t.everything * {{ steps }} - 1e-9)
{% endmacro %}

{% macro squared_error(actual, guess, weight) %} SUM({{ weight }} * ({{ actual }} - {{ guess }}) * ({{ actual }} - {{ guess }})) {% endmacro %}
{% macro absolute_error(actual, guess, weight) %} SUM({{ weight }} * ABS({{ actual }} - {{ guess }})) {% endmacro %}
