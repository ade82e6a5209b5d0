"""The Box-Cox or Yeo-Johnson exponent of greatest likelihood, from one scan.

Both transforms are smooth functions of a logarithm u of the value. The scan counts u in narrow buckets, with the first
three moments inside each. Two weighted points that have the same moments then stand for a bucket's values, so that
the search needs no further scan.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sqlprep.core.expr import Expr, Ref, sql
from sqlprep.core.functions import count
from sqlprep.core.requests import Fit, Rows, aggregate

Array = NDArray[np.float64]

BUCKETS = 2048
_LARGEST = math.log(1e100)  # of any training value's power
_FINEST = 1e-8  # how little the quartiles' powers may differ, beside the 1 that the formula subtracts from them


def best_exponent(rows: Rows, u: Expr, low: float, high: float, two_sided: bool) -> Fit[float]:
    """u lies from low to high. It is ln(x) for Box-Cox, and sign(x) ln(1 + |x|) for the two-sided Yeo-Johnson."""
    width = (high - low) / BUCKETS
    # An edge lies at 0, where Yeo-Johnson changes its formula.
    places = Rows(rows.select({"place": u / width}, "logarithms"))
    bucket = sql("values/power.floor", Ref("place"))
    inside = Ref("place") - bucket + 1.0  # from 1 to 2, so that no power underflows
    sums = [sql("statistics/comoments.sum_of_products", [inside] * power) for power in (1, 2, 3)]
    counts, *powers = yield from aggregate(places, count(Ref("place")), *sums, by=[bucket])
    keys = sorted(key for key in counts if counts[key])
    sizes = np.array([counts[key] for key in keys], dtype=float)
    points, weights = _two_points(*(np.array([power[key] for key in keys]) / sizes for power in powers))
    logs = (np.array(keys, dtype=float) + (points - 1)) * width
    return _search(logs.ravel(), (weights * sizes[:, None]).ravel() / sizes.sum(), high - low, two_sided)


def _two_points(first: Array, second: Array, third: Array) -> tuple[Array, Array]:
    """For each bucket, two points and their shares with these raw moments: Gauss's quadrature."""
    variance = second - first**2
    spread = variance > 1e-12
    lean = np.where(spread, third - 3 * first * variance - first**3, 0) / np.where(spread, 2 * variance, 1)
    half = np.sqrt(np.where(spread, lean**2 + variance, 0))
    upper = 0.5 - lean / np.where(spread, 2 * half, 1)
    return np.c_[first + lean - half, first + lean + half].clip(1, 2), np.c_[1 - upper, upper]


def _search(logs: Array, shares: Array, span: float, two_sided: bool) -> float:
    mirrored = (logs < 0) & two_sided
    lower, median, upper = logs[np.searchsorted(shares.cumsum(), np.array([0.25, 0.5, 0.75]) - 1e-9)].tolist()
    smallest = math.log(_FINEST / min(1.0, max(upper - lower, span / BUCKETS, 10 * _FINEST)))  # of the median's power
    # On one side of zero a shift only rescales the result, and it keeps the digits.
    shifted = logs if mirrored.any() and not mirrored.all() else logs - median
    mean = float(shares @ shifted)

    def likelihood(exponent: float) -> float:
        rates = np.where(mirrored, exponent - 2, exponent)
        values = np.divide(np.expm1(rates * shifted), rates, out=shifted.copy(), where=rates != 0) / span
        return exponent * mean - math.log(shares @ (values - shares @ values) ** 2) / 2

    low, high = -math.inf, math.inf
    for log, limit in [(logs.min(), _LARGEST), (logs.max(), _LARGEST), (median, smallest)]:
        if log:
            edge = float(limit / log) + (2 if two_sided and log < 0 else 0)
            low, high = (low, min(high, edge)) if (log > 0) == (limit > 0) else (max(low, edge), high)
    reach = _LARGEST / span
    low, high = max(low, min(high, 0) - reach), min(high, max(low, 2) + reach)
    if low > high:  # both tails are so long that no exponent is safer than the one that changes nothing
        return 1.0
    # The likelihood is concave. Its slope finds the top to many more digits than its height would.
    step = 1e-4 / span
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (middle, high) if likelihood(middle + step) > likelihood(middle - step) else (low, middle)
    return (low + high) / 2
