"""The statistics that a step can ask of one column."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from sqlprep.core.frame import Column, Frame
from sqlprep.core.functions import is_known, when
from sqlprep.core.requests import Fit

Ranks = Callable[[Any], Sequence[Any]]  # from the number of values to ranks from 0, for an int and an Expr alike


class Moments(NamedTuple):
    count: int  # type: ignore[assignment]
    mean: float | None
    spread: float | None  # the population's standard deviation; exactly 0 for a constant


class Quantile(NamedTuple):
    value: Any
    ceiling: Any  # the smallest value in the data that is not below it


class Values(ABC):
    """The finite training values of a column: all of them, or one group's.

    Each method is a Fit, and answers None where there are no values. In self-fitting SQL the answers are
    expressions, so combine them with operators and `core.functions`, not with `if`.
    """

    def __init__(self, frame: Frame, column: Column) -> None:
        self.frame, self.column, self.name = frame, column, column.name

    @abstractmethod
    def count(self) -> Fit[Any]: ...

    @abstractmethod
    def total(self) -> Fit[Any]: ...

    @abstractmethod
    def extent(self) -> Fit[tuple[Any, Any]]:
        """The smallest and the largest value."""

    @abstractmethod
    def second_smallest(self) -> Fit[Any]:
        """The next distinct value above the smallest."""

    @abstractmethod
    def moments(self) -> Fit[Moments]: ...

    @abstractmethod
    def at_ranks(self, ranks: Ranks) -> Fit[tuple[Any, list[Any]]]:
        """The number of values, and the values at these ranks."""

    @abstractmethod
    def mad(self) -> Fit[Any]:
        """The median distance from the median."""

    @abstractmethod
    def mode(self) -> Fit[Any]:
        """The commonest value, in the column's own type."""

    def mean(self) -> Fit[Any]:
        return (yield from self.moments()).mean

    def mean_and_deviation(self, ddof: int = 1) -> Fit[tuple[Any, Any]]:
        count, mean, spread = yield from self.moments()
        return mean, spread * math.sqrt(count / (count - ddof)) if spread is not None and count > ddof else None

    def median(self) -> Fit[Any]:
        return (yield from self.quantiles([0.5]))[0].value

    def quantiles(self, shares: Sequence[float | Fraction]) -> Fit[list[Quantile]]:
        """Exact, and linearly interpolated. Ranks are worked out in integers, so every engine picks the same."""
        ratios = [Fraction(share).limit_denominator(10**6).as_integer_ratio() for share in shares]

        def neighbours(n: Any) -> list[Any]:
            return [((n - 1) * above + extra) // below for above, below in ratios for extra in (0, below - 1)]

        n, found = yield from self.at_ranks(neighbours)
        if is_known(n) and n == 0:
            return [Quantile(None, None)] * len(ratios)
        quantiles = []
        for (above, below), low, high in zip(ratios, found[::2], found[1::2], strict=True):
            part = (n - 1) * above % below / float(below)
            value = low + (high / 2 - low / 2) * part * 2  # halved, so that the widest range cannot overflow
            quantiles.append(Quantile(value, when(value > low, high, low)))
        return quantiles
