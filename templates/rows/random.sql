{# A seeded hash of a BIGINT key in three rounds of integer arithmetic, which every engine computes alike.
   No intermediate value leaves 63 bits. s1, s2 and s3 come from the seed. #}

{% macro first_round(key, s1, s2) %}
(({{ key }} % 2147483647 + {{ s1 }}) * ({{ key }} % 1779033713 + {{ s2 }})) % 1518500279
{% endmacro %}

{% macro second_round(x, key, s1, s3) %}
({{ x }} * {{ x }} + ({{ key }} % 2147483647 + {{ s1 }}) * {{ s3 }}) % 1859775443
{% endmacro %}

{# 22 more bits from the second round make ties vanishingly rare. The result is below 2000000011 * 2^22. #}
{% macro third_round(y, key, s2, s3) %}
CAST(ABS({{ y }} * {{ y }} + ({{ key }} % 1779033713 + {{ s2 }}) * {{ s3 }}) % 2000000011 AS BIGINT) * 4194304
  + CAST(ABS({{ y }}) % 4194304 AS BIGINT)
{% endmacro %}
