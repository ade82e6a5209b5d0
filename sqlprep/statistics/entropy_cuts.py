"""Cuts of a number that best tell the classes apart, after Fayyad and Irani. This module imports NumPy."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlprep.core.frame import Column
from sqlprep.core.requests import Fit, Rows
from sqlprep.statistics.bands import Banded, Bands, side_by_side

_TIE = 1e-12  # bits per row; gains this close are equal, and the smallest cut wins
_MOST_SHARPENINGS = 2


class EntropyCuts(NamedTuple):
    cuts: list[float]  # rising midpoints; a value at a cut belongs above it
    counts: NDArray[np.int64]  # a row for each bin, and a column for each class
    classes: list[Any]  # those of the rows that have a finite value, sorted


class _Split(NamedTuple):
    start: int
    at: int
    stop: int
    saved: float  # bits, over all rows of the span


def entropy_cuts(
    rows: Rows, columns: Sequence[Column], target: Column, bins: int | None = None, better_encoding: bool = False
) -> Fit[dict[str, EntropyCuts]]:
    """Each column's cuts, from the rows that have a finite value and a class.

    Cutting stops by the MDL rule or, given `bins`, takes the best cut first until it has that many. `better_encoding`
    charges a cut for the number of candidates instead of rows, as Weka's attribute rankers do.
    """

    def fit(column: Column) -> Fit[EntropyCuts]:
        source = Banded(rows, column, target)
        return (yield from search(source, (yield from source.bands()), bins, better_encoding))

    found = yield from side_by_side(map(fit, columns))
    return {column.name: cuts for column, cuts in zip(columns, found, strict=True)}


def search(source: Banded, bands: Bands, bins: int | None, better_encoding: bool = False) -> Fit[EntropyCuts]:
    """Bands of several classes beside a cut are split further, so that a sharp border is found exactly."""
    starts = bin_starts(bands, bins, better_encoding)
    for _ in range(_MOST_SHARPENINGS):
        beside = np.zeros(len(bands), dtype=bool)
        beside[[*starts, *(start - 1 for start in starts)]] = True
        blurred = beside & bands.mixed & ((bands.counts > 0).sum(axis=1) > 1)
        if not blurred.any():
            break
        bands = yield from source.split(bands, blurred)
        starts = bin_starts(bands, bins, better_encoding)
    counts = np.add.reduceat(bands.counts, [0, *starts]) if len(bands) else bands.counts
    return EntropyCuts([bands.cut_before(start) for start in starts], counts, bands.classes)


def bin_starts(bands: Bands, bins: int | None = None, better_encoding: bool = False) -> list[int]:
    """The bands that start a bin, but for the first."""
    below = np.vstack([np.zeros(len(bands.classes)), bands.counts.cumsum(axis=0)])
    starts: list[int] = []
    splits = _best_splits(below, (0, len(bands)))
    while splits and (bins is None or len(starts) < bins - 1):
        enough = max(split.saved for split in splits) - _TIE * below[-1].sum()
        best = min(split for split in splits if split.saved >= enough)
        splits.remove(best)
        if bins is not None or _pays(below, best, better_encoding):
            starts.append(best.at)
            splits += _best_splits(below, (best.start, best.at), (best.at, best.stop))
    return sorted(starts)


def _bits(counts: Any) -> Any:
    """The entropy of the counts in the last axis, times their sum."""
    total = counts.sum(axis=-1, keepdims=True)
    return (counts * np.log2(total / np.maximum(counts, 1))).sum(axis=-1)


def _best_splits(below: NDArray[np.float64], *spans: tuple[int, int]) -> list[_Split]:
    found = []
    for start, stop in spans:
        if stop - start > 1:
            whole, left = below[stop] - below[start], below[start + 1 : stop] - below[start]
            saved = _bits(whole) - _bits(left) - _bits(whole - left)
            best = int(np.argmax(saved >= saved.max() - _TIE * whole.sum()))
            found.append(_Split(start, start + 1 + best, stop, float(saved[best])))
    return found


def _pays(below: NDArray[np.float64], split: _Split, better_encoding: bool) -> bool:
    """Whether the cut saves more bits than it takes to describe."""
    left, right = below[split.at] - below[split.start], below[split.stop] - below[split.at]
    whole = left + right
    before, *after = (np.count_nonzero(side) * _bits(side) / side.sum() for side in (whole, left, right))
    candidates = split.stop - split.start - 1 if better_encoding else whole.sum() - 1
    cost = math.log2(candidates) + math.log2(3 ** int(np.count_nonzero(whole)) - 2) - before + sum(after)
    return bool(split.saved > max(cost, 0))
