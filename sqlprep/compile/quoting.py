"""The only place where users' names and values become SQL text."""

import datetime
import math
import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from sqlprep.core.dialects import DUCKDB, Dialect
from sqlprep.core.errors import Error

_PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`]+'


@lru_cache(maxsize=65536)
def identifier(name: str, dialect: Dialect) -> str:
    if "\0" in name:
        raise Error(f"the name {name!r} holds a NUL character")
    if dialect is DUCKDB:  # spares the default engine the time that importing sqlglot takes
        return '"' + name.replace('"', '""') + '"'
    from sqlglot import exp

    if "spark" in dialect.folders and "${" in name:
        raise Error(f"{dialect.name} would replace the ${{...}} in the name {name!r}; rename it")
    if dialect.name == "postgres" and len(name.encode()) > 63:
        raise Error(f"postgres would cut the name {name!r} to 63 bytes; rename it")
    return _generator(dialect).sql(exp.to_identifier(name, quoted=True))


def table_parts(name: str, dialect: Dialect) -> list[str]:
    """`schema.table` as the dialect would read it: quoted parts exactly, plain words in its own case."""
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART})){{0,2}}", name):
        raise Error(f"{name!r} is not a table's name; write table, schema.table or catalog.schema.table")
    return [_table_part(part, dialect) for part in re.findall(_PART, name)]


def _table_part(part: str, dialect: Dialect) -> str:
    if part[0] in '"`':
        return part[1:-1].replace('""', '"')
    return part.lower() if dialect.name == "postgres" and re.fullmatch(r"\w+", part, re.ASCII) else part


def string(text: str, dialect: Dialect) -> str:
    if "\0" in text:
        if dialect.name in ("postgres", "redshift"):
            raise Error(f"{dialect.name} cannot hold the NUL character in {text!r}")
        nul = {"clickhouse": "char(0)"}.get(dialect.name, "CHR(0)")
        return "(" + f" || {nul} || ".join(string(part, dialect) for part in text.split("\0")) + ")"
    if dialect is DUCKDB:
        return "'" + text.replace("'", "''") + "'"
    from sqlglot import exp

    quoted = _generator(dialect).sql(exp.Literal.string(text))
    # Spark fills in ${...} before it parses, but joins neighbouring literals afterwards.
    return quoted.replace("${", "$' '{") if "spark" in dialect.folders else quoted


def literal(value: Any, dialect: Dialect) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "NULL"
    if isinstance(value, str):
        return string(value, dialect)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int):
        return str(value) if abs(value) < 2**63 else _typed(str(value), "HUGEINT", dialect)
    if isinstance(value, float):
        return _double(float(value), dialect)
    if isinstance(value, Decimal):
        digits = format(value, "f")
        return _typed(digits, f"DECIMAL(38,{len(digits.partition('.')[2])})", dialect)
    if isinstance(value, datetime.datetime):
        if value.tzinfo is None:
            return _typed(value.isoformat(" "), "TIMESTAMP", dialect)
        utc = value.astimezone(datetime.UTC)
        moment = utc.replace(tzinfo=None) if dialect.name == "clickhouse" else utc
        return _typed(moment.isoformat(" "), "TIMESTAMP WITH TIME ZONE", dialect)
    if isinstance(value, datetime.date):
        return _typed(value.isoformat(), "DATE", dialect)
    raise Error(f"{value!r:.80} cannot be a value in SQL")


def _double(value: float, dialect: Dialect) -> str:
    if math.isinf(value):
        return _typed("Infinity" if value > 0 else "-Infinity", "DOUBLE", dialect)
    if not dialect.exponent_is_double:
        return _typed(repr(value), "DOUBLE", dialect)
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def _typed(text: str, type_name: str, dialect: Dialect) -> str:
    return _cast_pattern(type_name, dialect).replace("@", text)


@cache
def _cast_pattern(type_name: str, dialect: Dialect) -> str:
    pattern = f"CAST('@' AS {type_name})"
    if dialect is DUCKDB:
        return pattern
    from sqlprep.compile.translation import translate

    return translate(pattern, dialect)


@cache
def _generator(dialect: Dialect) -> Any:
    from sqlglot.dialects import Dialect as SqlglotDialect

    return SqlglotDialect.get_or_raise(dialect.sqlglot).generator()
