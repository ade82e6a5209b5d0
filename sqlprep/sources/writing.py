"""Writes a table to a file, in the format that its name asks for."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from sqlprep.core.errors import Error, at
from sqlprep.core.files import PathLike, whole_file
from sqlprep.engines.duckdb import DuckDB, embedded
from sqlprep.engines.table import Table

Writer = Callable[[Table, Path], None]


def _copy(macro: str, *options: str) -> Writer:
    def copy(table: Table, path: Path) -> None:
        if not isinstance(table.database, DuckDB):
            table = embedded().copy_of(table, staged=False)
        assert isinstance(table.database, DuckDB)
        table.database.run(macro, table.relation, str(path), *options)

    return copy


WRITERS: dict[str, Writer] = {
    ".parquet": _copy("write_parquet"),
    ".csv": _copy("write_csv", ",", "none"),
    ".csv.gz": _copy("write_csv", ",", "gzip"),
    ".tsv": _copy("write_csv", "\t", "none"),
}


def writer_for(path: PathLike) -> Writer:
    for ending, writer in WRITERS.items():
        if str(path).lower().endswith(ending):
            return writer
    raise Error(f"cannot tell the format of {path}; end its name with {', '.join(WRITERS)}")


def write(table: Table, path: PathLike) -> None:
    writer = writer_for(path)
    with whole_file(path) as draft, at(f"{path} was not written"):
        writer(table, draft)


def write_to_stream(table: Table, stream: BinaryIO) -> None:
    """As CSV, and only once every row has been made."""
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[".csv"](table, path := Path(folder, "rows.csv"))
        with path.open("rb") as rows:
            shutil.copyfileobj(rows, stream)
