"""Parquet files, which are queried where they lie."""

from pathlib import Path

from sqlprep.core.expr import Ref, sql
from sqlprep.core.relation import Source
from sqlprep.engines.duckdb import embedded
from sqlprep.engines.table import Table
from sqlprep.sources.options import Request
from sqlprep.sources.paths import literal_pattern, partitions


def read_parquet(files: list[Path], request: Request) -> Table:
    keys = partitions(files)[0]
    # Next month's folders may all look like numbers, though the fitted ones did not.
    text = [key for key in keys if key in request.schema and request.schema[key].kind == "text"]
    reader = sql("dialect/reading.parquet", [literal_pattern(file) for file in files], bool(keys), text)
    table = embedded().table_over(reader)
    if len(files) > 1 or "file_row_number" in map(str.lower, table.schema):
        return table
    return Table(embedded(), Source(reader, table.schema, position=Ref("file_row_number")), table.schema)
