"""Parquet files, which are queried where they lie."""

import datetime
from contextlib import suppress
from pathlib import Path

from sqlprep.core.expr import Ref, sql
from sqlprep.core.relation import Source, query
from sqlprep.core.types import BIGINT, DATE, TEXT, Type
from sqlprep.engines.duckdb import embedded
from sqlprep.engines.table import Table
from sqlprep.sources.options import Request
from sqlprep.sources.paths import literal_pattern, partitions


def read_parquet(files: list[Path], request: Request) -> Table:
    paths, folders = [literal_pattern(file) for file in files], partitions(files)
    stored = embedded().table_over(sql("dialect/reading.parquet", paths[:1], [])).schema if folders[0] else {}
    keys = [
        (key, (stored.get(key) or _key_type([each[key] for each in folders], request.schema.get(key))).name)
        for key in folders[0]
    ]
    differ = len(files) > 1 and embedded().fetch(query("dialect/reading.parquet_layouts", (), paths)) != [(1,)]
    reader = sql("dialect/reading.parquet", paths, keys if folders[0].keys() - stored.keys() else [], differ)
    table = embedded().table_over(reader)
    if len(files) > 1 or "file_row_number" in map(str.lower, table.schema):
        return table
    return Table(embedded(), Source(reader, table.schema, position=Ref("file_row_number")), table.schema)


def _key_type(values: list[str | None], fitted: Type | None) -> Type:
    """Text, unless every folder's value is just how a number or a date prints. DuckDB would read -07 as -7."""
    present = [value for value in values if value is not None]
    if fitted and fitted.kind == "text":
        return TEXT
    with suppress(ValueError):
        if all(str(int(value)) == value and len(value) < 19 for value in present):
            return BIGINT
    with suppress(ValueError):
        if all(str(datetime.date.fromisoformat(value)) == value for value in present):
            return DATE
    return TEXT
