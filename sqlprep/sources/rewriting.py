"""Replaces a file by new rows in the same format, or refuses where the format would be lost."""

import gzip
import re
import shutil
from functools import partial
from pathlib import Path

from sqlprep.core.errors import Error
from sqlprep.engines.table import Table
from sqlprep.sources.layout import find_layout
from sqlprep.sources.options import ReadOptions, Request
from sqlprep.sources.reading import format_of
from sqlprep.sources.text import Scratch, encoding_of, is_gzip, open_bytes, open_lines
from sqlprep.sources.writing import WRITERS, Writer, write_delimited

_SPELLINGS = {"decimal": "decimal commas", "thousands": "thousands marks", "date_format": "date format"} | {
    "date_order": "date format",
    "widths": "fixed widths",
    "positions": "fixed widths",
    "skip": "lines above the table",
    "names": "own header",
}


def rewriter_for(source: Table) -> Writer:
    """For a table that was read from one file."""
    path, options = source.files[0], source.reading.get("options", {})
    kind = options.get("format") or format_of(path)
    if kind == "excel":
        raise _lost(path, "other sheets, formulas and styles")
    if kind == "parquet":
        return WRITERS[".parquet"]
    encoding = encoding_of(path, options.get("encoding"))
    if kind == "csv":
        plain: Writer = partial(write_delimited, _delimiter(source, encoding), "none")
    elif kind == "json":
        with open_bytes(path) as opened:
            plain = WRITERS[".json" if re.match(rb"[^\[{]*\[", opened.read(1 << 16)) else ".jsonl"]
    else:
        plain = WRITERS[".arff"]
    with open_bytes(path) as opened:
        newline = "\r\n" if opened.readline(1 << 20).endswith(b"\r\n") else "\n"
    return partial(_recoded, plain, encoding, newline, is_gzip(path))


def _delimiter(source: Table, encoding: str) -> str:
    path, options = source.files[0], source.reading.get("options", {})
    for name, way in {**source.reading, **options}.items():
        if name in _SPELLINGS and way and (name, way) != ("decimal", "."):
            raise _lost(path, _SPELLINGS[name])
    with open_lines(path, encoding) as lines:
        layout = find_layout(lines, Request(ReadOptions(**options), {}, {}))
    if layout.titles or not layout.header or not layout.style.is_standard:
        raise _lost(path, "titles" if layout.titles else "way of quoting" if layout.header else "lack of a header")
    return layout.style.delimiter if layout.width > 1 else ","


def _recoded(plain: Writer, encoding: str, newline: str, compressed: bool, table: Table, path: Path) -> None:
    scratch = Scratch()
    plain(table, scratch.path)
    opener = gzip.open if compressed else open
    with (
        scratch.path.open(encoding="utf-8", newline="") as rows,
        opener(path, "wt", encoding=encoding, newline="") as out,
    ):
        try:
            if newline == "\n":
                shutil.copyfileobj(rows, out)
                return
            quoted = False  # a line break inside a cell is part of its value
            for line in rows:
                quoted ^= line.count('"') % 2 == 1
                out.write(line if quoted else line.removesuffix("\n") + newline)
        except UnicodeEncodeError as error:
            raise Error(f"its encoding, {encoding}, has no {error.object[error.start]!r}; write a new file") from None


def _lost(path: Path, what: str) -> Error:
    return Error(f"{path.name} cannot be replaced in place, as it would lose its {what}; write a new file with -o")
