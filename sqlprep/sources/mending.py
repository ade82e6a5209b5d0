"""Copies the rows of an untidy table into a file that DuckDB's strict parser takes, and says what it left out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from sqlprep.core.errors import Error, warn
from sqlprep.sources.layout import Layout
from sqlprep.sources.records import Record, kind_of
from sqlprep.sources.text import csv_line

MOST_NOTES = 200
_NOTE = re.compile(r"[*†‡©#]\D|[(\[]\w{1,2}[)\]] |\d[)/] |[^\W\d][\w ]{2,24}:( |$)|```|\(\d+ rows?\b|\x1a")


def mended_lines(rows: Iterable[Record], layout: Layout, empty_is_text: bool) -> Iterator[str]:
    """Each row at the table's width, without blank rows and footnotes."""
    width, style = layout.width, layout.style
    counts: Counter[str] = Counter()
    first_short = 0
    for row in _without_notes(_without_blanks(rows, layout, empty_is_text, counts), layout):
        if row.broken:
            raise Error(
                f"line {row.line:,}: a quote is never closed, or text follows it: {row.raw[:60]!r}; "
                "double the quotes inside a cell, or give `quote` or `escape`"
            )
        lacking = width - len(row.cells)
        if lacking < 0 and any(map(str.strip, row.cells[width:])):
            raise Error(
                f"line {row.line:,} has {len(row.cells):,} cells, but the table has {width:,}: {row.raw[:60]!r}; "
                "put cells that hold the delimiter in quotes, or give `delimiter` or `skip`"
            )
        if lacking > 0 and row.cells:
            counts["short"] += 1
            first_short = first_short or row.line
        if lacking < 0 or not style.is_standard or '  "' in row.raw:
            yield csv_line([cell or None for cell in row.cells[:width]] + [None] * lacking, style.delimiter)
        else:
            yield row.raw + style.delimiter * min(lacking, width - 1) + "\n"
    if counts["blank"]:
        warn(f"skipped {counted(counts['blank'], 'empty row')}")
    if counts["short"]:
        warn(f"padded {counted(counts['short'], 'short row')} with missing values, from line {first_short:,}")


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _without_blanks(
    rows: Iterable[Record], layout: Layout, empty_is_text: bool, counts: Counter[str]
) -> Iterator[Record]:
    """In a table of one column, a blank line is a missing value. Among numbers, those at the end are not."""
    waiting = 0
    for row in rows:
        if any(map(str.strip, row.cells)) or ('""' in row.raw and (empty_is_text or layout.width == 1)):
            if waiting:
                yield from _blanks(waiting, layout, counts)
                waiting = 0
            yield row
        else:
            waiting += 1
    if layout.width > 1 or layout.first_kind in ("word", "blank"):
        yield from _blanks(waiting, layout, counts)


def _blanks(number: int, layout: Layout, counts: Counter[str]) -> Iterator[Record]:
    if layout.width == 1:
        yield from (Record(0, [], "") for _ in range(number))
    else:
        counts["blank"] += number


def _without_notes(rows: Iterable[Record], layout: Layout) -> Iterator[Record]:
    """Footnotes start with a line that reads like one, and no row of data follows them."""
    notes: list[Record] = []
    next_line = layout.first_line
    for row in rows:
        set_off, next_line = row.line > next_line, row.line + row.raw.count("\n") + 1
        if len(notes) < MOST_NOTES and (_may_go_on(row, layout) if notes else starts_notes(row, layout, set_off)):
            notes.append(row)
            continue
        yield from notes
        notes.clear()
        yield row
    if notes:
        shown = notes[0].filled[0][:60]
        warn(f"skipped {counted(len(notes), 'line')} below the table, from line {notes[0].line:,}: {shown!r}")


def starts_notes(row: Record, layout: Layout, set_off: bool) -> bool:
    """`set_off` tells that a blank row stands above it."""
    cells = row.cells
    if layout.width == 1 or (len(cells) == layout.width and cells[-1]) or not _may_go_on(row, layout):
        return False
    first = cells[0].strip()
    if kind_of(first) != "word" or (layout.style.delimiter + '""' in row.raw and not layout.quotes_all):
        return False
    alone = len(row.filled) == 1 and not row.broken
    if layout.first_kind in ("number", "date"):
        words_needed = 4 if first[0].isdigit() else 2
        return bool(_NOTE.match(first)) or (alone and len(first.split()) >= words_needed)
    values = [each.cells[0].strip() for each in layout.rows if len(each.filled) > 1 and len(each.cells) == layout.width]
    if _NOTE.match(first):
        return not any(map(_NOTE.match, values))
    words, most_words = len(first.split()), max((len(value.split()) for value in values), default=1)
    if set_off:
        return alone and words > most_words
    return (
        alone
        and words > max(4, 2 * most_words)
        and (len(cells) < layout.width or (most_words < 4 and layout.width > 2))
    )


def _may_go_on(row: Record, layout: Layout) -> bool:
    """Whether it could be one more line of notes: a single cell, or prose that the delimiter happens to divide."""
    filled = row.filled
    if not filled or (row.broken and len(row.raw.splitlines()) > 1):
        return False
    if len(filled) == 1:
        return kind_of(filled[0]) == "word"
    prose = layout.style.delimiter + " " in row.raw and not layout.spaced
    return kind_of(filled[0]) == "word" and (prose or (bool(_NOTE.match(filled[0])) and len(filled) == 2))
