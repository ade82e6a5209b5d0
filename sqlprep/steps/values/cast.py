from typing import Any

from sqlprep.core.errors import Error, at
from sqlprep.core.expr import Expr, sql
from sqlprep.core.frame import Column, Frame
from sqlprep.core.functions import cast
from sqlprep.core.options import REQUIRED, option
from sqlprep.core.types import DOUBLE, Type, parse_type
from sqlprep.steps.base import MappingStep


class Cast(MappingStep):
    """Change columns' types. A value that does not fit is an error.

    A number cast to an integer is rounded, with halves away from zero. NaN becomes missing.
    """

    types: dict[str, str] = option(
        REQUIRED,
        "`{column: type}`, written as the step's whole body: integer, bigint, double, decimal(P, S), text, boolean, "
        "date or timestamp.",
    )

    shorthand = "types"

    def check(self) -> None:
        for name, text in self.types.items():
            with at(name):
                parse_type(text)

    def apply(self, frame: Frame, learned: Any) -> Frame:
        wanted = {name: parse_type(text) for name, text in self.types.items()}
        return frame.put(frame[name].becomes(converted(frame[name], to), to) for name, to in wanted.items())


def converted(column: Column, to: Type) -> Expr:
    """The column in another type, by the same rules on every engine."""
    source, x = column.type, column.value
    if {source.family, to.family} == {"numeric", "temporal"} or {source.kind, to.family} == {"boolean", "temporal"}:
        raise Error(f"column {column.name!r} is {source}, which cannot become {to}; use derive with a formula")
    if source.kind == "boolean" and to.kind != "boolean":
        return cast(sql("values/cast.boolean_as_text" if to.kind == "text" else "common.zero_or_one", x), to)
    if source.family == "numeric" and to.kind == "boolean":
        return sql("values/cast.number_as_boolean", x)
    if source.family == "numeric" and to.kind == "integer" and not source.whole_range:
        return cast(sql("values/cast.nearest_whole", x), to)
    if source.kind in ("text", "enum") and to.kind != "text":
        x = cast(sql("values/cast.trimmed", x), to)
        return sql("dialect/numbers.without_nan", x) if to == DOUBLE else x
    return cast(x, to)
