"""Relations that let one query answer many questions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlprep.core.expr import Expr, Ref, Word, sql
from sqlprep.core.functions import cast
from sqlprep.core.relation import Relation, query, select
from sqlprep.core.requests import Rows
from sqlprep.core.types import Schema


def stacked(rows: Rows, values: Sequence[Expr], carried: Mapping[str, Expr]) -> Relation:
    """A row for each row and value, in one scan: the carried columns, `place` among the values, and the value `x`.

    The values must be of one type, and the carried names must be plain lower-case words.
    """
    named = {f"x{place}": value for place, value in enumerate(values)}
    wide = rows.select({**carried, **named}, "side_by_side")
    kept = [Word(name) for name in carried]
    return query("dialect/shapes.stacked", [*carried, "place", "x"], wide, kept, [Ref(name) for name in named])


def inline_table(schema: Schema, rows: Iterable[Sequence[Any]]) -> Relation:
    """At least one row of numbers and gaps. They travel as one text, which engines parse far quicker than VALUES."""
    text = ";".join([",".join(["" if value is None else repr(value) for value in row]) for row in rows])
    fields = {
        name: cast(sql("dialect/shapes.field", Ref("line"), number), of)
        for number, (name, of) in enumerate(schema.items(), 1)
    }
    return select(query("dialect/shapes.lines", ["line"], text), fields, "inline_table")
