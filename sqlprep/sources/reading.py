"""Reads files in the embedded DuckDB."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlprep.core.errors import Error, at
from sqlprep.core.expr import Ref, sql
from sqlprep.core.files import PathLike
from sqlprep.core.relation import Source
from sqlprep.engines.duckdb import embedded
from sqlprep.engines.table import Table
from sqlprep.sources.paths import find_files, literal_pattern


def read(source: PathLike | Sequence[PathLike]) -> Table:
    """A file, a glob, a folder or a list of those."""
    files = find_files(source)
    for file in files:
        if not file.stat().st_size:
            raise Error(f"{file} is empty")
    with at(str(source)):
        if ".arff" in map(str.lower, files[0].suffixes):
            from sqlprep.sources.arff import read_arff

            table = read_arff(files[0], None)
        else:
            table = _parquet(files) if _is_parquet(files[0]) else _delimited(files)
    return replace(table, files=tuple(files))


def _is_parquet(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            return file.suffix.lower() in (".parquet", ".pq") or opened.read(4) == b"PAR1"
    except OSError as error:
        raise Error(str(error.strerror)) from None


def _parquet(files: list[Path]) -> Table:
    """Queried in place."""
    hive = all("=" in file.parent.name for file in files)
    reader = sql("dialect/reading.parquet", [literal_pattern(file) for file in files], hive)
    table = embedded().table_over(reader)
    if len(files) > 1 or "file_row_number" in map(str.lower, table.schema):
        return table
    return replace(table, relation=Source(reader, table.schema, position=Ref("file_row_number")))


def _delimited(files: list[Path]) -> Table:
    return embedded().table_over(sql("dialect/reading.csv", [literal_pattern(file) for file in files]), costly=True)
