"""Facts about each SQL dialect. Wording that differs is in `templates/dialects`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sqlprep.core.errors import unknown


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    sqlglot: str  # sqlglot's name for it
    folders: tuple[str, ...]  # where its primitives are, first match first
    types: Mapping[str, str] = field(default_factory=dict)  # casts that sqlglot would get wrong
    exponent_is_double: bool = True  # 0.1e0 is a double, and not a decimal
    keeps_order: bool = False  # rows have an order, and the result keeps it
    distributed: bool = False  # a window without PARTITION BY would send all rows to one worker
    sorts_in_aggregate: bool = True  # it has the primitive `order.at_ranks`
    aggregates_per_scan: int = 400
    most_columns: int = 100_000
    ending: str = ""  # closes every query


_WIDE_INTEGERS = {"HUGEINT": "DECIMAL(38, 0)", "UHUGEINT": "DECIMAL(38, 0)", "UBIGINT": "DECIMAL(20, 0)"} | {
    "UINTEGER": "BIGINT",
    "USMALLINT": "INTEGER",
    "UTINYINT": "SMALLINT",
}
DUCKDB = Dialect("duckdb", "duckdb", ("duckdb",), keeps_order=True)
_SPARK = Dialect("spark", "spark", ("spark",), _WIDE_INTEGERS, distributed=True, aggregates_per_scan=96)
_ALL = [
    DUCKDB,
    Dialect("postgres", "postgres", ("postgres",), _WIDE_INTEGERS, exponent_is_double=False, most_columns=1600),
    _SPARK,
    replace(_SPARK, name="databricks", sqlglot="databricks"),
    Dialect(
        "clickhouse",
        "clickhouse",
        ("clickhouse",),
        {"DATE": "Date32", "TIMESTAMP": "DateTime64(6, 'UTC')", "TIMESTAMP WITH TIME ZONE": "DateTime64(6, 'UTC')"},
        exponent_is_double=False,
        ending="\nSETTINGS join_use_nulls = 1, group_by_use_nulls = 1, aggregate_functions_null_for_empty = 1",
    ),
]
DIALECTS = {dialect.name: dialect for dialect in _ALL}


def dialect_named(name: str) -> Dialect:
    if name not in DIALECTS:
        raise unknown("dialect", name, DIALECTS)
    return DIALECTS[name]
