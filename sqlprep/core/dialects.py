"""Facts about each SQL dialect. Wording that differs is in `templates/dialects`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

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
    shares_ctes: bool = False  # a CTE that is read twice is computed once
    sorts_in_aggregate: bool = True  # it has the primitive `order.at_ranks`
    sorts_in_groups: bool = False  # it has the primitives of `groups`, which are faster than a window
    stacks_columns: bool = False  # it has `order.stacked_values`, since a scan for each column costs much
    hashes_doubles: bool = False  # it has `hashing.one_value_in`
    aggregates_per_scan: int = 400
    most_columns: int = 100_000
    ending: str = ""  # closes every query
    filter_fence: str = ""  # wraps a CTE, `{}`, whose expressions the engine would copy into a later filter
    fence: str = ""  # closes a CTE whose expressions the engine would otherwise copy into each use
    longest_query: int | None = None  # bytes
    deepest_query: int = 400  # CTEs in a line, each reading the one before
    longest_name: int | None = None  # bytes
    refused_names: tuple[str, str] | None = None  # a pattern that columns' names must not contain, and the rule
    folds_to: Literal["upper", "lower"] | None = None  # what becomes of a name without quotes
    folds_columns: bool = False  # columns are spelled as if they had been created without quotes
    fills_variables: bool = False  # ${name} is replaced before the query is parsed, even inside quotes
    nul: str | None = "CHR(0)"  # how to write that character, if text can hold it
    ignores_trailing_spaces: bool = False  # in comparisons
    reads_offsets: bool = True  # a timestamp's text may end in +00:00
    rounds_quotients: bool = False  # `/` on whole numbers keeps only a few decimals
    wraps_integers: bool = False  # an overflow is no error
    end_of_text: str = "$"  # in a regular expression: the very end, and not also before a last line break
    infinity: str = "Infinity"


_WIDE_INTEGERS = {"HUGEINT": "DECIMAL(38, 0)", "UHUGEINT": "DECIMAL(38, 0)", "UBIGINT": "DECIMAL(20, 0)"} | {
    "UINTEGER": "BIGINT",
    "USMALLINT": "INTEGER",
    "UTINYINT": "SMALLINT",
}
DUCKDB = Dialect(
    "duckdb", "duckdb", ("duckdb",), keeps_order=True, hashes_doubles=True, shares_ctes=True, sorts_in_groups=True
)
_SPARK = Dialect(
    "spark",
    "spark",
    ("spark",),
    _WIDE_INTEGERS,
    distributed=True,
    stacks_columns=True,
    aggregates_per_scan=96,
    deepest_query=90,  # its analyser resolves one in each of at most 100 passes
    fills_variables=True,
    filter_fence="SELECT * FROM ({}) TABLESAMPLE (100 PERCENT)",
    end_of_text=r"\z",
)
_TRINO = Dialect(
    "trino",
    "trino",
    ("trino",),
    _WIDE_INTEGERS | {"TIMESTAMP": "TIMESTAMP(6)", "TIMESTAMP WITH TIME ZONE": "TIMESTAMP(6) WITH TIME ZONE"},
    distributed=True,
    sorts_in_aggregate=False,
    aggregates_per_scan=96,
    longest_query=1_000_000,
    end_of_text=r"\z",
    folds_to="lower",
)
_ALL = [
    DUCKDB,
    Dialect(
        "postgres",
        "postgres",
        ("postgres",),
        _WIDE_INTEGERS,
        exponent_is_double=False,
        most_columns=1600,
        fence="OFFSET 0",
        shares_ctes=True,
        longest_name=63,
        folds_to="lower",
        nul=None,
    ),
    _SPARK,
    replace(_SPARK, name="databricks", sqlglot="databricks"),
    Dialect(
        "clickhouse",
        "clickhouse",
        ("clickhouse",),
        {"DATE": "Date32", "TIMESTAMP": "DateTime64(6, 'UTC')", "TIMESTAMP WITH TIME ZONE": "DateTime64(6, 'UTC')"},
        exponent_is_double=False,
        ending="\nSETTINGS join_use_nulls = 1, group_by_use_nulls = 1, aggregate_functions_null_for_empty = 1"
        ", max_subquery_depth = 2000",
        nul="char(0)",
        filter_fence="{} LIMIT 9223372036854775807",
        wraps_integers=True,
        reads_offsets=False,
    ),
    _TRINO,
    replace(_TRINO, name="athena", longest_query=262_144, longest_name=255),
    Dialect(
        "bigquery",
        "bigquery",
        ("bigquery",),
        dict.fromkeys(["HUGEINT", "UHUGEINT", "UBIGINT"], "BIGNUMERIC")
        | dict.fromkeys(["UINTEGER", "USMALLINT", "UTINYINT"], "INT64"),
        distributed=True,
        sorts_in_aggregate=False,
        most_columns=10_000,
        longest_query=1_024_000,
        longest_name=300,
        refused_names=(
            r"(?i)[!\"$()*,./;?@\[\\\]^`{}~\n\r]|^(_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER)",
            'a name may hold none of !"$()*,./;?@[\\]^`{}~ and may not start with a reserved word such as _PARTITION',
        ),
    ),
    Dialect(
        "snowflake",
        "snowflake",
        ("snowflake",),
        _WIDE_INTEGERS,
        exponent_is_double=False,
        distributed=True,
        sorts_in_aggregate=False,
        longest_query=1_000_000,
        longest_name=255,
        folds_to="upper",
        rounds_quotients=True,
        infinity="inf",
    ),
    Dialect(
        "redshift",
        "redshift",
        ("redshift",),
        _WIDE_INTEGERS,
        exponent_is_double=False,
        distributed=True,
        sorts_in_aggregate=False,
        most_columns=1600,
        longest_query=16_000_000,
        shares_ctes=True,
        longest_name=127,
        refused_names=(r"(?i)^(oid|tableoid|[xc]min|[xc]max|ctid)$", "it is the name of a system column"),
        folds_to="lower",
        nul=None,
        ignores_trailing_spaces=True,
    ),
]
DIALECTS = {dialect.name: dialect for dialect in _ALL}


def dialect_named(name: str) -> Dialect:
    if name not in DIALECTS:
        raise unknown("dialect", name, DIALECTS)
    return DIALECTS[name]


@cache
def with_usual_names(dialect: Dialect) -> Dialect:
    """For a table that is not at hand. Where plain names become upper case, the column `age` is taken to be AGE."""
    return replace(dialect, folds_columns=True) if dialect.folds_to == "upper" else dialect
