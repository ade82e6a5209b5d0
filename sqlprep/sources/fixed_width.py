"""Fixed-width text: cut at the given places, and then read like a file of tab-separated values."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path

from sqlprep.core.errors import Error
from sqlprep.engines.table import Table
from sqlprep.sources.delimited import read_delimited
from sqlprep.sources.options import ReadOptions, Request
from sqlprep.sources.text import csv_line, encoding_of, open_lines, spool


def read_fixed_width(paths: list[Path], request: Request) -> Table:
    options = request.options
    named = options.positions or options.widths
    names = options.names or (list(named) if isinstance(named, dict) else None)
    copies = [spool(_cut(path, options)) for path in paths]
    as_text = options.but(delimiter="\t", encoding="utf-8", quote='"', escape='"', names=names)
    return read_delimited([copy.path for copy in copies], replace(request, options=as_text), paths)


def _cut(path: Path, options: ReadOptions) -> Iterator[str]:
    """One line for each line, so that their numbers stay the same."""
    if options.positions:
        spans = [(first - 1, last) for first, last in options.positions.values()]
    else:
        widths = list(options.widths.values() if isinstance(options.widths, dict) else options.widths or [])
        spans = [(end - width, end) for width, end in zip(widths, accumulate(widths), strict=True)]
    with open_lines(path, encoding_of(path, options.encoding)) as lines:
        yield from ("\n" for _ in islice(lines, options.skip or 0))
        for number, line in enumerate(lines, (options.skip or 0) + 1):
            if options.widths and (rest := line[spans[-1][1] :].strip()):
                raise Error(
                    f"line {number:,} goes on after the last column, with {rest[:40]!r}; check `widths` and `skip`"
                )
            yield csv_line([line[start:end].strip() or None for start, end in spans], "\t")
