import math
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Any, Literal

from msgspec import Meta

from sqlprep.core.errors import Error, warn
from sqlprep.core.expr import Shared
from sqlprep.core.frame import Column, Frame
from sqlprep.core.functions import cast, interval_index, is_known, pick, when
from sqlprep.core.options import option
from sqlprep.core.requests import Fit
from sqlprep.core.types import INTEGER, TEXT, Family, enum, of_values
from sqlprep.statistics.values import Quantile, Values
from sqlprep.steps.column_step import GroupedStep, Output, ValueStep

MOST_BINS = 10_000


class Bin(GroupedStep, ValueStep):
    """Replace numbers by the bin that they fall in.

    Bins are numbered from 0 and closed on the left; the outer two are open-ended. Equal values always share a bin, so
    ties can leave fewer bins than were asked for, with a warning. Missing stays missing.

    - `quantile` cuts at the exact quantiles.
    - `equal_depth` puts floor(n / bins) rows in each bin, and the rest in the last.
    - `equal_width` cuts at min + (max - min) * i / bins.

    A quantile or depth cut at the smallest value moves up to the next distinct value, and any other that would leave
    the bin below it empty is dropped.
    """

    method: Literal["quantile", "equal_depth", "equal_width"] = option("quantile", "See above.")
    bins: Annotated[int, Meta(ge=1, le=MOST_BINS)] | Literal["auto"] | None = option(
        None, "How many: 10 by default. `auto` is 5 up to 25 rows, else the square root of the rows."
    )
    cuts: Annotated[list[float], Meta(max_length=MOST_BINS)] | None = option(None, "Your own cuts, rising.")
    labels: list[str | int | float] | Literal["interval"] | None = option(
        None, "A name for each bin, or `interval` for names such as `[10, 20)`."
    )

    def check(self) -> None:
        if self.cuts is not None:
            if clash := self.changed().keys() & {"method", "bins", "by"}:
                raise Error(f"give either cuts or {min(clash)}, not both")
            if not all(low < high for low, high in pairwise([-math.inf, *self.cuts, math.inf])):
                raise Error(f"cuts must be finite and rise, but are {self.cuts}")
        if isinstance(self.labels, list):
            of_values(self.labels)
            wanted = len(self.cuts) + 1 if self.cuts is not None else self.bins or len(self.labels)
            if len(self.labels) != wanted or not self.labels:
                raise Error(f"there are {len(self.labels)} labels, but bins is {wanted}")

    def learn_column(self, values: Values) -> Fit[Any]:
        cuts = self.cuts if self.cuts is not None else (yield from self._learn_cuts(values))
        if self.labels != "interval":
            return {"cuts": cuts}
        return {"cuts": cuts, "labels": _interval_labels(cuts)}

    def _learn_cuts(self, values: Values) -> Fit[list[Any]]:
        bins = self.bins or (len(self.labels) if isinstance(self.labels, list) else 10)
        if bins == "auto":
            n = yield from values.count()
            bins = 5 if n <= 25 else min(round(math.sqrt(n)), MOST_BINS)
        assert isinstance(bins, int)
        cuts = yield from {"quantile": _quantile, "equal_depth": _equal_depth, "equal_width": _equal_width}[
            self.method
        ](values, bins)
        if is_known(*cuts) and len(cuts) < bins - 1:
            warn(f"column {values.name!r} has too few distinct values for {bins} bins, so it gets fewer")
        return cuts

    def outputs(self, column: Column, learned: Any, frame: Frame) -> list[Output]:
        cuts, cleaned = learned["cuts"], column.raw and column.type.kind == "float"
        index = interval_index(Shared(column.number, "number") if cleaned else column.number, cuts)
        labels = learned.get("labels", self.labels)
        if labels is None:
            return [column.becomes(cast(index, INTEGER), INTEGER)]
        if not is_known(*labels):
            return [column.becomes(pick(index, labels), TEXT)]
        of = enum(dict.fromkeys(labels)) if isinstance(labels[0], str) else of_values(labels)
        return [column.becomes(pick(index, labels, of), of)]

    def family_of(self, column: Column) -> Family | None:
        return "numeric" if self.labels is None else None


def _equal_width(values: Values, bins: int) -> Fit[list[Any]]:
    low, high = yield from values.extent()
    if low is None:
        return []
    cuts = [low + (high - low) * i / bins for i in range(1, bins)]
    return _present([when(cut > before, cut) for before, cut in pairwise([low, *cuts])])


def _quantile(values: Values, bins: int) -> Fit[list[Any]]:
    smallest, *found = yield from values.quantiles([Fraction(i, bins) for i in range(bins)])
    return (yield from _without_empty_bins(values, smallest.value, found))


def _equal_depth(values: Values, bins: int) -> Fit[list[Any]]:
    # With fewer rows than bins, each row has a bin of its own.
    def ranks(n: Any) -> list[Any]:
        return [when(n >= bins, n // bins * i, when(n > i, i, n - 1)) for i in range(bins)]

    _, (smallest, *found) = yield from values.at_ranks(ranks)
    return (yield from _without_empty_bins(values, smallest, [Quantile(value, value) for value in found]))


def _without_empty_bins(values: Values, smallest: Any, candidates: list[Quantile]) -> Fit[list[Any]]:
    if smallest is None or not candidates:
        return []
    if not is_known(smallest) or candidates[0].value == smallest:
        second = yield from values.second_smallest()
        if second is None:
            return []
        candidates = [
            Quantile(when(c.value > smallest, c.value, second), when(c.value > smallest, c.ceiling, second))
            for c in candidates
        ]
    floors = [smallest, *(candidate.ceiling for candidate in candidates)]
    return _present([when(floor < cut.value, cut.value) for floor, cut in zip(floors, candidates, strict=False)])


def _present(cuts: list[Any]) -> list[Any]:
    return [cut for cut in cuts if cut is not None]


def _interval_labels(cuts: list[float]) -> list[str]:
    if not is_known(*cuts):
        raise Error("interval labels need the learned cuts, so it cannot fit itself; use a fitted recipe")
    # The fewest digits that still tell the cuts apart.
    spellings = ([_short(cut, digits) for cut in cuts] for digits in range(6, 18))
    edges = next(shown for shown in spellings if len(set(shown)) == len(cuts))
    return [f"{'(' if low == '-inf' else '['}{low}, {high})" for low, high in pairwise(["-inf", *edges, "inf"])]


def _short(cut: float, digits: int) -> str:
    return repr(cut if cut.is_integer() else float(f"{cut:.{digits}g}")).removesuffix(".0")
