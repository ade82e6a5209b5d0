"""The optimal clustering of one number, by dynamic programming over its bands. This module imports NumPy."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sqlprep.statistics.bands import Bands

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

_TIE = 1e-12  # of the cost; clusterings this close are equal, and the smallest cuts win


def kmeans_cuts(bands: Bands, bins: int) -> list[float]:
    """Midway between the means of neighbouring clusters, so that each value joins the nearest."""
    if len(bands) < 2 or bins < 2:
        return []
    points, sizes = np.where(bands.mixed, bands.smallest / 2 + bands.largest / 2, bands.smallest), bands.sizes
    starts = list(range(1, len(bands))) if len(bands) <= bins else _best_starts(points, sizes.astype(float), bins)
    means = [points[a:b] @ (sizes[a:b] / sizes[a:b].sum()) for a, b in pairwise([0, *starts, len(bands)])]
    middles = [float(low / 2 + high / 2) for low, high in pairwise(means)]
    return [
        middle if bands.largest[start - 1] < middle <= bands.smallest[start] else bands.cut_before(start)
        for start, middle in zip(starts, middles, strict=True)
    ]


def _best_starts(points: Floats, sizes: Floats, bins: int) -> list[int]:
    x, ceiling = _conditioned(points, sizes, bins)
    n, first, second = (np.concatenate([[0.0], np.cumsum(sizes * x**power)]) for power in range(3))

    def cost(start: Indexes, stop: Indexes) -> Floats:
        return second[stop] - second[start] - (first[stop] - first[start]) ** 2 / (n[stop] - n[start])

    # In layer k, place i stands for the first k + i + 1 points in k + 1 clusters.
    width = len(x) - bins + 1
    best = cost(np.zeros(width, dtype=np.intp), np.arange(1, width + 1))
    choices = []
    for layer in range(1, bins):
        before, best, chosen = best, np.empty(width), np.empty(width, dtype=np.int32)
        # The best choice never falls as the place rises, so a range's middle place bounds the choices of both halves.
        low, high, least, most = (np.array([end]) for end in (0, width - 1, 0, width - 1))
        while len(low):
            middle = (low + high) // 2
            lengths = np.minimum(most, middle) - least + 1
            offsets = np.cumsum(lengths) - lengths
            tried = np.arange(lengths.sum()) + np.repeat(least - offsets, lengths)
            costs = before[tried] + cost(tried + layer, np.repeat(middle, lengths) + layer + 1)
            best[middle] = np.minimum.reduceat(costs, offsets)
            good = costs <= np.repeat(best[middle], lengths) + _TIE * ceiling
            chosen[middle] = found = np.minimum.reduceat(np.where(good, tried, width), offsets)
            halves = np.hstack([[low, middle - 1, least, found], [middle + 1, high, found, most]])
            low, high, least, most = halves[:, halves[0] <= halves[1]]
        choices.append(chosen)
    starts, place = [], width - 1
    for layer in range(bins - 1, 0, -1):
        place = int(choices[layer - 1][place])
        starts.append(place + layer)
    return starts[::-1]


def _conditioned(points: Floats, sizes: Floats, bins: int) -> tuple[Floats, float]:
    """Points with the same best clusters whose running sums keep their digits, and a cost that the best do not exceed.

    Cutting at the widest gaps gives that cost. A gap that alone would cost more must be cut, so it can be narrowed.
    """
    gaps = np.diff(points / 2 if np.abs(points).max() > 1e300 else points)
    order = np.argsort(gaps)
    widest, unit = order[1 - bins :], gaps[order[-bins]]
    gaps = np.minimum(gaps, float(unit) * 1e100) / unit
    inside = gaps.copy()
    inside[widest] = 0
    x = np.concatenate([[0.0], np.cumsum(inside)])
    ceiling = sum(
        float(sizes[a:b] @ (x[a:b] - np.average(x[a:b], weights=sizes[a:b])) ** 2)
        for a, b in pairwise([0, *np.sort(widest + 1), len(x)])
    )
    x = np.concatenate([[0.0], np.cumsum(np.minimum(gaps, 2 * np.sqrt(ceiling)))])
    return x - np.average(x, weights=sizes), ceiling
