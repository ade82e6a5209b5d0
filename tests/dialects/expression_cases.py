"""Expressions that must give DuckDB's values on every engine. The warehouse checks run the same ones."""

from support import query

ROWS = query(r"""
    SELECT id, x::DOUBLE AS x, i::INTEGER AS i, big::BIGINT AS big, d::DECIMAL(7, 3) AS d, s, num, b,
        day::DATE AS day, moment::TIMESTAMP AS moment, (moment || '+00')::TIMESTAMPTZ AS instant
    FROM (VALUES
        (0, '2.5', 7, 9007199254740993, 1.125, 'São Paulo', '12', true, '2024-01-31', '2024-03-03 23:59:59.5'),
        (1, '-2.5', -7, -5, -2.5, ' a_b%c ', '2.5', false, '1950-06-01', '1950-06-04 01:30:10'),
        (2, '0', 0, 0, 0, '', 'x1', NULL, '2024-02-29', '2023-12-31 00:00:00'),
        (3, '1000', 3, 1000, 1000, 'ΟΔΟΣ ß', '1e3', true, '1969-12-31', '1969-12-31 23:00:00.25'),
        (4, 'NaN', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        (5, '1e20', 2, 2147483648, 0.5, 'Zoo 42,7' || chr(10), '99999999999', false, '2000-12-31',
            '2001-01-01 12:00:00'),
        (6, '0.125', 1, 3, 2.345, 'a\b', ' -3 ', true, '2023-03-31', '2024-03-10 02:30:00')
    ) AS t(id, x, i, big, d, s, num, b, day, moment)
""")

SCALARS = {
    "arithmetic": """
        i / 2; d / 3; x / i; i // 2; big // i; x // 2; i % 3; big % i; d % 2; i * 2000000000; big + 1; -i; d * 0.1
        d + 0.0005; big * 0.5 > 3; x * 0.1; 0.1 + 0.2 = 0.3; d - i; i - -1; 1e3 * i; abs(i); abs(d); sign(x); 7 / 2
    """,
    "rounding": """
        round(x); round(x, 2); round(x, -2); round(d); round(d, 2); round(i * 5, -1); floor(x); ceil(x); trunc(x)
        floor(d); ceil(d); trunc(d); floor(i); CAST(d AS INTEGER); CAST(least(x, 9) AS INTEGER); CAST(b AS INTEGER)
        TRY_CAST(num AS INTEGER); TRY_CAST(num AS DOUBLE); CAST(d AS DECIMAL(6, 1)); CAST(2.5e0 AS INTEGER)
    """,
    "mathematics": """
        ln(x); log(x); floor(log10(x)); log2(i); log(i, 8); sqrt(x); exp(i); power(x, 2); power(x, 0.5); x ** -1
        power(i, d / 1000); sin(i); atan2(i, 2); asin(d); degrees(i); pi(); isinf(x); isfinite(x); isnan(x)
    """,
    "logic": """
        least(x, i); greatest(i, NULL, 1); least(s, 'b')
        coalesce(d, x, 0); coalesce(i, 0.5); nullif(i, 7); ifnull(s, '?')
        s < 'a'; s BETWEEN 'A' AND 'a'; i IN (7, 0)
        i NOT IN (7, NULL); d IN (1.125, 1000); x IN (2.5, i); s IN ('', 'a')
        b IS TRUE; b IS NOT FALSE; b = 1; b AND i > 0; NOT b OR NULL; i IS DISTINCT FROM big; s IS NOT NULL; d = 1.125
        CASE WHEN b THEN d WHEN i > 0 THEN x END; CASE i WHEN 7 THEN 'a' ELSE s END; if(b, 1, 0.5); i = '7'
    """,
    "text": r"""
        length(s); upper(s); lower(s); trim(s)
        ltrim(s, 'Sã '); rtrim(s, '7'); s || i; s || '${x}'; concat(s, d, b, day)
        concat_ws('-', s, num, NULL); substring(s, 2, 3); substr(s, 3); substring(s, -2); substring(s, 0, 2); left(s, 2)
        substring(s, 1, strpos(s, ' ') - 1); left(s, -1); right(s, 2); right(s, i); strpos(s, 'P'); contains(s, '%')
        starts_with(s, 'Sã'); ends_with(s, 'ß'); ends_with(s, ''); replace(s, 'o', '\'); replace(s, '', 'x')
        split_part(s, ' ', 2)
    """,
    "patterns": r"""
        s LIKE 'S_o%'; s NOT LIKE '%b%'; s ILIKE 'sÃo%'
        s LIKE 'Zoo%'; regexp_matches(s, '\d+,\d$'); regexp_matches(s, '7.')
        regexp_matches(s, '^\w+\s'); regexp_matches(s, 'a\\b|Paulo')
        regexp_full_match(num, '[\d.]+'); num SIMILAR TO '1.'
        regexp_extract(s, '\d+'); regexp_extract(s, ',(\d)', 1); regexp_replace(s, '[^a-z]+', '_', 'g')
    """,
    "date parts": """
        year(day); quarter(day); month(moment); day(instant)
        hour(moment); minute(instant); second(moment); dayofweek(day)
        isodow(day); dayofyear(day); epoch(moment); epoch(day); extract(dow FROM moment); date_part('month', day)
        strftime(moment, '%d/%m/%Y %H:%M:%S'); day > '2000-12-31'; moment >= DATE '2001-01-01'; day < moment
        CAST(moment AS DATE); CAST(moment AS TEXT); instant < '2001-01-01 12:00:01'; coalesce(day, '1900-01-01')
    """,
    "date arithmetic": """
        date_diff('day', day, moment); date_diff('month', day, moment); date_diff('year', moment, day); day + i; day - 1
        date_diff('quarter', day, moment); date_diff('week', day, moment); date_diff('hour', day, moment)
        day - DATE '2000-01-01'; day + INTERVAL 1 MONTH; moment - INTERVAL '90 minutes'; day + INTERVAL (i) DAY
        date_trunc('quarter', day); date_trunc('week', moment); date_trunc('hour', instant); make_date(2000 + i, 2, 28)
    """,
}
AGGREGATES = """
    count(*); count(x); count(DISTINCT b); sum(i); sum(d); sum(x); sum(big); avg(i); avg(d); mean(x); min(s); max(s)
    min(day); max(moment); max(b); bool_and(b); count_if(i > 0); stddev(i); stddev_pop(d); variance(i); var_pop(i)
    median(i); median(d); quantile_cont(x, 0.25)
    count(*) FILTER (WHERE i > 0); sum(i) FILTER (WHERE b); sum(i) / count(*)
    count(DISTINCT s) FILTER (WHERE i < 5); round(avg(d), 1); max(day) - min(day)
"""


def named(listed):
    texts = [text.strip() for line in listed.splitlines() for text in line.split(";") if text.strip()]
    return {f"e{index}": text for index, text in enumerate(texts)}


STEPS = {name: {"derive": named(listed)} for name, listed in SCALARS.items()}
STEPS["aggregates"] = {"aggregate": {"by": "b", "values": named(AGGREGATES)}}
STEPS["aggregates of single rows"] = {"aggregate": {"by": "id", "values": named(AGGREGATES)}}
