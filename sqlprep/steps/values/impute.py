from dataclasses import replace
from fractions import Fraction
from typing import Any, Literal

from sqlprep.core.errors import Error, at
from sqlprep.core.expr import sql
from sqlprep.core.frame import Column, Frame
from sqlprep.core.functions import cast, count, flag, is_known, is_missing
from sqlprep.core.options import option
from sqlprep.core.requests import Fit, aggregate, gather
from sqlprep.core.types import DOUBLE, EXACT_IN_DOUBLE, TEXT, TINYINT, Family, Type, as_value_of, enum, of_values
from sqlprep.statistics.groups import InGroup
from sqlprep.statistics.moments import extent
from sqlprep.statistics.order import sort_and_pick
from sqlprep.statistics.values import Values
from sqlprep.steps.column_step import GroupedStep, Output, Part, ValueStep, warn_if_empty


class Impute(GroupedStep, ValueStep):
    """Fill missing values.

    Means and medians make the column DOUBLE, but a column with integers beyond 2^53 keeps its type and digits. Among
    equally common values the smallest is the mode. A column with no values stays as it is, with a warning.
    """

    method: Literal["median", "mean", "mode", "constant"] | None = option(
        None, "By default, the median for numbers and the mode otherwise."
    )
    value: Any = option(None, "The constant. Without `columns`, it fills the columns of its own kind.")
    indicator: bool = option(False, "Add `<column>_missing`, which is 1 where the value was missing.")

    takes = ("numeric", "categorical", "temporal")

    def check(self) -> None:
        if self.method == "constant" and self.value is None:
            raise Error("method constant needs a value")
        if self.value is not None and self.method not in (None, "constant"):
            raise Error(f"value goes with method constant, not {self.method}")

    def chosen(self, frame: Frame) -> list[str]:
        names = super().chosen(frame)
        if self.method in ("mean", "median"):
            numbers = set(frame.choose(self.columns, ("numeric",)))
            return [name for name in names if name in numbers]
        if self.value is None or self.columns is not None:
            return names
        own = of_values([self.value])
        return [
            n
            for n in names
            if frame[n].type.family == own.family and (frame[n].type.kind == "boolean") == (own.kind == "boolean")
        ]

    def _method_for(self, column: Column) -> str:
        default = "median" if column.type.family == "numeric" else "mode"
        return "constant" if self.value is not None else self.method or default

    def learn_column(self, values: Values) -> Fit[Any]:
        method = self._method_for(values.column)
        if method == "constant":
            with at(f"column {values.name!r}"):
                return {"fill": as_value_of(values.column.type, self.value)}
        fill, is_wide = yield from gather([getattr(values, method)(), _has_wide_integers(values)])
        if is_wide and method != "mode":
            fill = yield from _whole_centre(values, method)
        warn_if_empty(values.name, fill, "its gaps stay")
        return {"fill": fill}

    def _type_for(self, column: Column, fill: Any) -> Type:
        of = column.type
        if of.kind == "enum":
            return (
                enum(dict.fromkeys([*of.values, *([fill] if isinstance(fill, str) else [])]))
                if is_known(fill)
                else TEXT
            )
        if of.family != "numeric":
            return of
        method = self._method_for(column)
        if (
            of.kind == "float"
            or isinstance(fill, float)
            or (method in ("mean", "median") and not isinstance(fill, int))
        ):
            return DOUBLE
        if of.kind == "decimal" and is_known(fill) and fill is not None:
            precision, scale = of.digits
            return of if abs(fill) < 10 ** (precision - scale) and fill == round(fill, scale) else DOUBLE
        if of.whole_range and isinstance(fill, int) and not of.whole_range[0] <= fill <= of.whole_range[1]:
            return next(
                wider
                for name in ("BIGINT", "HUGEINT")
                if (wider := Type(name)).holds(of) and wider.holds(of_values([fill]))
            )
        return of

    def learned_for(self, frame: Frame, learned: Any, name: str) -> Any:
        overall = learned["columns"][name]["fill"]
        return {**super().learned_for(frame, learned, name), "type": self._type_for(frame[name], overall)}

    def learned_type(self, column: Column, overall: Any) -> Type | None:
        return self._type_for(column, overall["fill"])

    def outputs(self, column: Column, learned: Any, frame: Frame) -> list[Output]:
        fill, to = learned["fill"], learned["type"]
        if to.kind == "enum" and not is_known(fill):
            to = TEXT
        if to == DOUBLE:
            filled = sql(
                "values/impute.filled", column.number, float(fill) if is_known(fill) and fill is not None else fill
            )
        elif to.family == "categorical":
            filled = sql("values/impute.filled", column.value, fill)
        else:
            filled = cast(sql("values/impute.filled", cast(column.value, to), cast(fill, to)), to)
        made = column.becomes(filled, to)
        if is_known(fill) and fill is not None and self.value is None:
            made = replace(made, filled=(frame, fill))
        indicator = Part("missing", flag(is_missing(column.value)), TINYINT, last=True)
        return [made, indicator] if self.indicator else [made]

    @property
    def adds_columns(self) -> bool:
        return self.indicator or super().adds_columns

    def family_of(self, column: Column) -> Family | None:
        return column.type.family if column.type.family == "numeric" or not self.indicator else None


def _has_wide_integers(values: Values) -> Fit[bool]:
    of = values.column.type
    if not of.whole_range or DOUBLE.holds(of):
        return False
    low, high = yield from extent(values.frame.rows, values.column.expr)
    return low is not None and max(-low, high) > EXACT_IN_DOUBLE


def _whole_centre(values: Values, method: str) -> Fit[int | None]:
    """The mean or median in exact integers, rounded with halves up."""
    x = values.column.expr
    rows = values.frame.train.such_that(values.condition) if isinstance(values, InGroup) else values.frame.train
    n, summed = yield from aggregate(rows, count(x), sql("statistics/aggregates.exact_sum", x))
    if n == 0:
        return None
    if method == "mean":
        centre = Fraction(int(summed), n)
    else:
        middle = yield from sort_and_pick(rows, x, n, [(n - 1) // 2, n // 2], values.frame.dialect)
        centre = Fraction(sum(map(int, middle.values())), len(middle))
    return (2 * centre + 1) // 2
