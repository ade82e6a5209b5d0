"""Mean and spread in one scan, sound far from the origin and at any scale."""

import math
from typing import Any

from sqlprep.core.expr import Expr, sql
from sqlprep.core.functions import count
from sqlprep.core.requests import Fit, Rows, aggregate
from sqlprep.statistics.values import Moments

GLANCE = 4096  # rows; a look at the first few only guides the scan, and never decides a result
_WORST_CANCELLATION = 1e3


def extent(rows: Rows, x: Expr) -> Fit[tuple[Any, Any]]:
    ends = sql("statistics/aggregates.minimum", x), sql("statistics/aggregates.maximum", x)
    low, high = yield from aggregate(rows, *ends)
    return low, high


def likely_extent(rows: Rows, x: Expr) -> Fit[tuple[Any, Any]]:
    """The extent of the first rows, or of all rows if those show no spread."""
    low, high = yield from extent(rows.head(GLANCE), x)
    return (low, high) if low != high else (yield from extent(rows, x))


def moments(rows: Rows, x: Expr, ddof: int = 0) -> Fit[Moments]:
    low, high = yield from likely_extent(rows, x)
    if low == high:
        (n,) = yield from aggregate(rows, count(x))
        return Moments(n, low, None if low is None else 0.0)
    # Sums around a value of the data keep small integers exact.
    found, sound = yield from _around(rows, x, low, safe_unit(low, high), ddof)
    if not sound:
        low, high = yield from extent(rows, x)
        if found.mean is None:
            found, _ = yield from _around(rows, x, low, safe_unit(low, high), ddof)
        found, _ = yield from _around(rows, x, found.mean, safe_unit(low, high), ddof)
    return found


def safe_unit(low: float, high: float) -> float:
    """A power of two that keeps squares from overflowing or vanishing, or 1 if they would not."""
    exponent = math.frexp(max(abs(low), abs(high)))[1]
    return 1.0 if abs(exponent) < 300 else 2.0 ** min(1000, max(-1000, -exponent))


def _around(rows: Rows, x: Expr, centre: Any, unit: float, ddof: int) -> Fit[tuple[Moments, bool]]:
    offset = x - centre if unit == 1 else x * unit - centre * unit
    sums = sql("statistics/aggregates.sum", offset), sql("statistics/aggregates.sum_of_squares", offset)
    n, first, second = yield from aggregate(rows, count(x), *sums)
    if not math.isfinite(second):
        return Moments(n, None, None), False
    squares = max(second - first * (first / n), 0.0)
    found = Moments(n, (centre * unit + first / n) / unit, math.sqrt(squares / (n - ddof)) / unit)
    return found, second <= squares * _WORST_CANCELLATION
