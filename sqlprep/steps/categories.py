"""What the encoders share: a column's categories, given or learned."""

from typing import Any

from sqlprep.core.errors import Error, at, listing
from sqlprep.core.frame import Column, Frame
from sqlprep.core.requests import Fit
from sqlprep.core.selectors import Columns, Selector
from sqlprep.core.types import as_value_of
from sqlprep.statistics.overall import Overall


def choose_categories(frame: Frame, columns: Columns) -> list[str]:
    """Categorical columns by default, but a name or a type can also ask for numbers or dates."""
    if columns is None or (isinstance(columns, Selector) and columns.type is None):
        return frame.choose(columns, ("categorical",))
    return frame.choose(columns, ("categorical", "numeric", "temporal"))


def listed_values(column: Column, values: list[Any]) -> list[Any]:
    with at(f"column {column.name!r}"):
        listed = [as_value_of(column.type, value) for value in values]
        if len(set(listed)) < len(listed):
            raise Error(f"a value is listed twice in {listing(listed, 20)}")
        return listed


def ordered_categories(values: Overall, order: list[Any] | None) -> Fit[list[Any]]:
    """The given order, which must cover the training values, or else those values sorted."""
    listed = None if order is None else listed_values(values.column, order)
    seen = (yield from values.categories()).counts
    if listed is None:
        return list(seen)
    if outside := values.column.type.sorted(seen.keys() - set(listed)):
        raise Error(f"column {values.name!r} has values that are not in order: {listing(outside)}; add them to it")
    return listed
