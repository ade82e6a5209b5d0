"""Gives columns of text their types, which hold for every row.

A large file is loaded on a guess from its first rows, with a guard on each cell. Only if a guard trips are all its
cells surveyed first.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sqlprep.core.errors import EngineError, Error, warn
from sqlprep.core.expr import Expr, Lit, Ref, sql
from sqlprep.core.functions import all_of, is_present
from sqlprep.core.relation import Relation, columns_of, query, select
from sqlprep.core.types import BOOLEAN, TEXT, Schema
from sqlprep.engines.duckdb import embedded
from sqlprep.engines.table import Table
from sqlprep.sources.dates import as_dates
from sqlprep.sources.numbers import NUMBER_SHAPES, as_numbers
from sqlprep.sources.options import Request
from sqlprep.sources.records import MARKERS
from sqlprep.sources.survey import Conversion, Survey, Surveyed

LARGE = 1 << 16  # bytes for each column, from which a guess at the types is worth trying
GUESS_CELLS = 100_000
WRONG_GUESS = "the first rows misled"
_NOT_FOR_TEXT = {"spaced", "infinite"}  # alone, these are telephone numbers and words


@dataclass
class Cells:
    relation: Relation
    large: bool
    found: dict[str, Any] = field(default_factory=dict)  # what a fitted recipe should remember of the layout
    text: set[str] = field(default_factory=set)  # columns that the file marks as text
    strings: set[str] = field(default_factory=set)  # the same, unless they are all dates of the ISO kind
    unnamed: set[str] = field(default_factory=set)  # columns to leave out if they are empty
    finished: Schema = field(default_factory=dict)  # columns that are not text
    keeps_spaces: bool = False
    line_of: Callable[[str, str], str] = lambda name, cell: ""


def typed(cells: Cells, request: Request) -> Table:
    """The table, stored in the embedded database."""
    if cells.large:
        rows = max(100, GUESS_CELLS // len(cells.relation.names))
        try:
            return _loaded(cells, request, select(cells.relation, columns_of(cells.relation), limit=rows))
        except Error as error:
            if isinstance(error, EngineError) and WRONG_GUESS not in str(error):
                raise
    return _loaded(cells, request, cells.relation)


def _loaded(cells: Cells, request: Request, sample: Relation) -> Table:
    options = request.options
    names = [name for name in cells.relation.names if name not in cells.finished]
    if not request.schema:
        options.check_columns(list(cells.relation.names))
    asked = options.types_of(names)
    wanted = {name: TEXT for name in cells.text if not options.date_formats(name)}
    wanted |= {name: of for name, of in request.schema.items() if of.kind != "other"} | asked
    columns = {name: Surveyed(name, _cell(name, request), wanted.get(name), name in asked) for name in names}
    undecided = [c for c in columns.values() if not c.wanted or c.wanted.kind not in ("text", "enum")]
    _count_shapes(undecided, sample)
    for column in undecided:
        is_iso = column.values and all(shape.startswith("date 9999-") for shape in column.values)
        if column.name in cells.strings and not (column.wanted or is_iso or options.date_formats(column.name)):
            column.wanted = TEXT
    survey = Survey(request, sample, cells.line_of, dict(cells.found))
    conversions = as_dates(undecided, survey)
    rest = [
        c for c in undecided if c.name not in conversions and (c.wanted or c.name not in cells.text | cells.strings)
    ]
    conversions |= as_numbers(rest, survey)
    outputs: dict[str, Expr] = {}
    schema: Schema = {}
    checks = []
    for name in cells.relation.names:
        if name in cells.finished:
            outputs[name], schema[name] = Ref(name), cells.finished[name]
            continue
        column = columns[name]
        conversion = conversions.get(name) or _as_other(column, survey, cells.keeps_spaces)
        value = conversion.value
        if sample is not cells.relation and conversion.fits is not None:
            value = sql("dialect/cells.guarded", column.cell, value, conversion.fits, MARKERS, WRONG_GUESS)
        if name in cells.unnamed and not column.shapes and not column.wanted and len(names) > len(cells.unnamed):
            checks += [sql("dialect/cells.stays_empty", column.cell, WRONG_GUESS)]
        else:
            outputs[name], schema[name] = value, conversion.type
    where = all_of(checks) if checks else None
    staged = embedded().stage(select(cells.relation, outputs, "typed_cells", where=where))
    for note in survey.notes:
        warn(note)
    return Table(embedded(), staged, schema, reading=survey.found)


def _cell(name: str, request: Request) -> Expr:
    missing = request.options.missing_cells
    return sql("dialect/cells.unless_listed", Ref(name), missing) if missing else Ref(name)


def _count_shapes(columns: list[Surveyed], sample: Relation) -> None:
    if columns:
        counts = query("dialect/cells.shapes", (), sample, [column.cell for column in columns], MARKERS)
        for place, shape, count, example in embedded().fetch(counts):
            columns[place].shapes[shape] = count, example


def _as_other(column: Surveyed, survey: Survey, keeps_spaces: bool) -> Conversion:
    """A column that is neither numbers nor dates."""
    wanted, shapes = column.wanted, column.values
    if wanted == BOOLEAN or (shapes == {"boolean"} and not wanted):
        value = sql("dialect/cells.boolean", column.cell)
        if wanted and (wrong := survey.first_of([survey.unread(column, value)])[0]) is not None:
            raise survey.misfit(column, wrong)
        return Conversion(BOOLEAN, value, is_present(value) if wanted else sql("dialect/cells.is_boolean", column.cell))
    text = column.cell if keeps_spaces else sql("dialect/cells.text", column.cell)
    if wanted:
        return Conversion(TEXT, text, None)
    words, example = column.shapes.get("text", (0, ""))
    values = {shape for shape in shapes if shape in NUMBER_SHAPES or shape.startswith("date ")}
    if words and "code" not in shapes and sum(column.shapes[shape][0] for shape in values) >= 9 * words:
        survey.notes.append(
            f"column {column.name!r} is text because of cells such as {example!r:.40}; "
            "if they mean that a value is missing, list them in `missing`"
        )
    return Conversion(TEXT, text, Lit(False) if shapes <= _NOT_FOR_TEXT else None)
