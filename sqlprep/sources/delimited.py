"""Delimited text. DuckDB parses a large, tidy file where it lies, and a mended copy of any other."""

import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from sqlprep.core.errors import EngineError, Error, at, warn
from sqlprep.core.expr import Ref, sql
from sqlprep.core.functions import cast
from sqlprep.core.relation import Relation, Source, columns_of, select
from sqlprep.core.types import TEXT
from sqlprep.engines.table import Table
from sqlprep.sources.cells import LARGE, Cells, typed
from sqlprep.sources.headers import column_names
from sqlprep.sources.layout import Layout, find_layout
from sqlprep.sources.mending import counted, mended_lines, starts_notes
from sqlprep.sources.options import Request
from sqlprep.sources.paths import literal_pattern, partitions
from sqlprep.sources.records import Record, kind_of, records, written_cells
from sqlprep.sources.stacking import stacked
from sqlprep.sources.text import Scratch, blocks, encoding_of, is_gzip, is_utf8, open_lines, spool

TAIL = 1 << 14


@dataclass
class TextFile:
    """A plain UTF-8 file, and the table in it."""

    origin: Path
    path: Path
    layout: Layout
    names: list[str]
    keeps: Scratch | None

    def rows(self) -> Iterator[Record]:
        with open_lines(self.path, "utf-8") as lines:
            first = self.layout.first_line
            yield from records(islice(lines, first - 1, None), self.layout.style, first)

    @cached_property
    def needless_quotes(self) -> tuple[bool, set[str]]:
        """Whether the file quotes only with a reason, and the columns in which the reason is that 12 is text."""
        layout = self.layout
        if not layout.style.is_standard:
            return False, set()
        needless = re.compile(r'"[^\s",;|#\']+"')
        header = written_cells(layout.header, layout.style.delimiter) if layout.header else []
        rows = [written_cells(row, layout.style.delimiter) for row in layout.rows if '"' in row.raw]
        quoted = [(place, cell[1:-1]) for row in rows for place, cell in enumerate(row) if needless.fullmatch(cell)]
        all_quoted = len(rows) == len(layout.rows) > 0 and all(cell[:1] in '"' for row in rows for cell in row)
        words = any(kind_of(cell) == "word" and cell.lower() not in ("true", "false") for _, cell in quoted)
        if (
            words
            or any(needless.fullmatch(cell) and kind_of(cell[1:-1]) == "word" for cell in header)
            or (all_quoted and quoted and layout.width > 1)
        ):
            return False, set()
        places = {place for place, _ in quoted}
        for row in layout.rows if places else ():
            bare = enumerate(written_cells(row, layout.style.delimiter))
            places -= {place for place, cell in bare if kind_of(cell) in ("number", "date")}
        return True, {name for place, name in enumerate(self.names) if place in places}

    def quotes_spaces(self) -> bool:
        """Whether some cell is quoted with spaces at an end, so that such spaces are meant."""
        mark = re.escape(self.layout.style.delimiter.encode())
        ends = re.compile(rb'"(?:(?<=[\n\r%b]") |(?<= ")(?=[\n\r%b]|\Z))' % (mark, mark))
        return not self.layout.spaced and any(b'"' in block and ends.search(block) for block in blocks(self.path))

    def looks_tidy(self) -> bool:
        layout = self.layout
        with open_lines(self.path, "utf-8") as lines:
            above = list(islice(lines, layout.first_line - 1))
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - TAIL))
            tail = file.read().decode(errors="replace").splitlines()[1:]
        return (
            layout.style.is_standard
            and layout.width > 1
            and not any('"' in line for line in (above[:-1] if layout.header else above))
            and all(len(row.cells) == layout.width and '  "' not in row.raw for row in layout.rows)
            and not any(starts_notes(row, layout, True) for row in records(tail, layout.style))
        )


def read_delimited(paths: list[Path], request: Request, origins: list[Path] | None = None) -> Table:
    """`origins` are the files that the paths were converted from."""

    def place(origin: Path) -> Any:
        return at(origin.name) if len(paths) > 1 else nullcontext()

    files = []
    for path, origin in zip(paths, origins or paths, strict=True):
        with place(origin):
            files.append(_opened(path, origin, request))
    large = sum(file.path.stat().st_size for file in files) > LARGE * len(files[0].names)
    keeps_spaces = any(file.quotes_spaces() for file in files)
    if large and all(file.looks_tidy() for file in files):
        with suppress(EngineError):  # the pass below mends the cause, or names its line
            return typed(_cells(files, None, large, keeps_spaces), request)
    copies = []
    for file in files:
        with place(file.origin):
            copies.append(spool(mended_lines(file.rows(), file.layout, file.needless_quotes[0])))
    return typed(_cells(files, copies, large, keeps_spaces), request)


def _opened(path: Path, origin: Path, request: Request) -> TextFile:
    encoding, copy = encoding_of(path, request.options.encoding), None
    if is_gzip(path) or not is_utf8(encoding):
        with open_lines(path, encoding) as lines:
            copy = spool(lines)
        path = copy.path
    with open_lines(path, "utf-8") as lines:
        layout = find_layout(lines, request)
    if titles := layout.titles:
        shown = titles[0].filled[0][:60]
        warn(f"skipped {counted(len(titles), 'line')} above the table, from {shown!r}; `skip` sets how many")
    if units := layout.units:
        warn(f"skipped line {units.line:,}, which holds units: {units.raw[:60]!r}; with `types` it stays")
    return TextFile(origin, path, layout, _names(layout, request), copy)


def _names(layout: Layout, request: Request) -> list[str]:
    options, header = request.options, layout.header
    if header and header.broken:
        raise Error(f"line {header.line:,}: a quote is never closed, or text follows it; mend it, or give `quote`")
    if options.names:
        if len(options.names) != layout.width:
            raise Error(f"`names` has {len(options.names):,} names, but the table has {layout.width:,} columns")
        return column_names(options.names)
    if not header and options.header is None and request.found.get("header") is not False:
        warn(f"line {layout.first_line:,} looks like data, so the columns are column1 and so on; `header` settles it")
    names = column_names([cell.strip() for cell in header.cells] if header else [""] * layout.width)
    fitted = {name.lower(): name for name in request.schema}
    return [fitted.get(name.lower(), name) for name in names]


def _cells(files: list[TextFile], copies: list[Scratch] | None, large: bool, keeps_spaces: bool) -> Cells:
    """The files' cells as text, read in place or from the copies."""
    folders = partitions([file.origin for file in files])

    def manner(index: int) -> tuple[Any, ...]:
        file = files[index]
        skip = None if copies else file.layout.first_line - 1
        return file.names, file.layout.style.delimiter, skip, file.needless_quotes[0], folders[index]

    parts: list[Relation] = []
    for (names, delimiter, skip, empty_is_text, keys), indexes in groupby(range(len(files)), manner):
        paths = [literal_pattern((copies or files)[index].path) for index in indexes]
        source = Source(sql("dialect/reading.csv", paths, names, delimiter, skip, empty_is_text), names, keeps=copies)
        whole = None if copies else sql("dialect/reading.no_blank_row", [Ref(name) for name in names])
        added = {key: cast(value, TEXT) for key, value in keys.items() if key not in names}
        parts.append(select(source, columns_of(source) | added, where=whole))
    first = files[0].layout

    def line_of(name: str, cell: str) -> str:
        for file in (file for file in files if name in file.names):
            place = file.names.index(name)
            for row in file.rows():
                if place < len(row.cells) and row.cells[place].strip() == cell:
                    return f" on line {row.line:,}" + (f" of {file.origin.name}" if len(files) > 1 else "")
        return ""

    header = first.header.cells if first.header else []
    return Cells(
        stacked(parts),
        large,
        found={"delimiter": first.style.delimiter} | ({} if first.header else {"header": False}),
        text=set().union(*(file.needless_quotes[1] for file in files)),
        unnamed={name for name, cell in zip(files[0].names, header, strict=False) if not cell.strip()},
        keeps_spaces=keeps_spaces,
        line_of=line_of,
    )
