"""Writes a workbook of one sheet, in which text is never a formula or a link."""

import datetime
import math
import tempfile
from decimal import Decimal
from pathlib import Path
from typing import Any

import xlsxwriter

from sqlprep.core.errors import Error
from sqlprep.core.expr import Ref
from sqlprep.core.functions import cast
from sqlprep.core.relation import select
from sqlprep.core.types import TEXT, TIMESTAMP
from sqlprep.engines.table import Table
from sqlprep.sources.frames import rows_of
from sqlprep.sources.writing import in_duckdb

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_575, 16_384, 32_767
EXACT_DIGITS = 15
_FIRST_DAY = datetime.date(1900, 3, 1)  # spreadsheets disagree on earlier days


def write_xlsx(table: Table, path: Path) -> None:
    table = in_duckdb(table)
    plain = {"other": TEXT, "timestamp": TIMESTAMP}
    cells = {
        name: cast(Ref(name), plain[of.kind]) if of.kind in plain else Ref(name) for name, of in table.schema.items()
    }
    rows = table.database.stage(select(table.relation, cells, limit=MOST_ROWS + 1))
    table = Table(table.database, rows, table.database.describe(rows))
    if len(cells) > MOST_COLUMNS or table.count() > MOST_ROWS:
        raise Error(f"a sheet holds at most {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns; write Parquet or CSV")
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
        ):
            sheet = _Sheet(book, table.columns)
            for batch in table.batches():
                for row in rows_of(batch):
                    sheet.add(row)
    except xlsxwriter.exceptions.XlsxFileError as error:
        raise Error(str(error)) from None


class _Sheet:
    def __init__(self, book: Any, names: list[str]) -> None:
        self._sheet, self._names, self._row = book.add_worksheet(), names, 0
        self._plain = book.add_format()
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(names) - 1, 19)  # or dates would show as ####
        self.add(tuple(names))

    def add(self, row: tuple[Any, ...]) -> None:
        for place, value in enumerate(row):
            if value is not None and value == value:
                self._write(place, value)
        self._row += 1

    def _write(self, place: int, value: Any) -> None:
        """What a sheet cannot hold as a number or a date goes in as text."""
        sheet, row = self._sheet, self._row
        if isinstance(value, bool):
            sheet.write_boolean(row, place, value)
        elif isinstance(value, float | int | Decimal) and _is_exact(value):
            sheet.write_number(row, place, float(value))
        elif isinstance(value, datetime.datetime) and value.date() >= _FIRST_DAY:
            sheet.write_datetime(row, place, value, self._moment)
        elif type(value) is datetime.date and value >= _FIRST_DAY:
            sheet.write_datetime(row, place, value, self._day)
        elif len(text := str(value)) > LONGEST_TEXT:
            raise Error(f"column {self._names[place]!r} has a text longer than a cell's {LONGEST_TEXT:,} characters")
        elif text.startswith("<r>"):  # the library would take it for its own markup
            sheet.write_rich_string(row, place, "<", self._plain, text[1:])
        else:
            sheet.write_string(row, place, text)


def _is_exact(number: float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    return abs(number) < 10**EXACT_DIGITS and Decimal(f"{float(number):.{EXACT_DIGITS}g}") == number
