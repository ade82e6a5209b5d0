"""A column's weighted mean and spread in each class, from one scan that all columns share."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlprep.core.expr import Expr, sql
from sqlprep.core.frame import Column
from sqlprep.core.functions import code, count, is_present, pick, when
from sqlprep.core.requests import Fit, Rows, aggregate
from sqlprep.core.types import DOUBLE
from sqlprep.statistics.moments import likely_extent, safe_unit
from sqlprep.statistics.overall import comparable

_WORST_CANCELLATION = 1e5


class ClassMoments(NamedTuple):
    weight: float
    mean: float
    spread: float  # the population's standard deviation; exactly 0 for a constant


def class_moments(
    rows: Rows, x: Expr, target: Column, classes: Sequence[Any], weight: Expr | None = None
) -> Fit[dict[Any, ClassMoments]]:
    """For the classes that have a value of x."""
    label = comparable(target)

    def around(centre: Any, centres: dict[Any, float], unit: float) -> Fit[tuple[dict[Any, ClassMoments], bool]]:
        offset = x - centre if unit == 1 else x * unit - centre * unit
        weighted = offset if weight is None else offset * weight
        mass = count(x) if weight is None else _of("sum", when(is_present(x), weight))
        sums = yield from aggregate(rows, mass, _of("sum", weighted), _of("sum", weighted * offset), by=[label])
        found, sound = {}, True
        for (value,), n in sums[0].items():
            if n:
                first, second = sums[1][(value,)], sums[2][(value,)]
                squares = max(second - first * (first / n), 0.0)
                mean = (centres[value] * unit + first / n) / unit
                found[value] = ClassMoments(float(n), mean, math.sqrt(squares / n) / unit)
                sound &= second <= squares * _WORST_CANCELLATION < math.inf
        return found, sound

    low, high = yield from likely_extent(rows, x)
    if low is None:
        return {}
    found, sound = yield from around(low, dict.fromkeys(classes, low), safe_unit(low, high))
    if sound:
        return found
    # Around each class's own smallest value, a constant gives exact zeros.
    lows, highs = yield from aggregate(rows, _of("minimum", x), _of("maximum", x), by=[label])
    centres = {value: lows[(value,)] or 0.0 for value in classes}
    unit = safe_unit(min(centres.values()), max(high or 0.0 for high in highs.values()))
    own = pick(code(label, target.type, classes), list(centres.values()), DOUBLE)
    return (yield from around(own, centres, unit))[0]


def _of(aggregate: str, x: Expr) -> Expr:
    return sql(f"statistics/aggregates.{aggregate}", x)
