"""A numeric column as counts by class in rising bands: what a search for the best cuts needs.

With up to EXACT_ROWS values, or BANDS distinct ones, each band is one value. Otherwise the bands are those of a
histogram with exact counts, whose crowded parts are split again. No band depends on the order of the rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sqlprep.core.expr import Expr, Lit, sql
from sqlprep.core.frame import Column
from sqlprep.core.functions import any_of, cases, count, is_present
from sqlprep.core.relation import Relation, query
from sqlprep.core.requests import Fetch, Fit, Request, Rows, T, aggregate, ask, gather
from sqlprep.statistics.moments import extent

EXACT_ROWS = 20_000
BANDS = 4096
_CROWDED = 256  # a band is split again if it holds more than one in this many values
_MOST_SPLITS = 6
_MOST_RANGES = 16  # in one scan
_COLUMNS_PER_QUERY = 16
_KEYS_PER_RANGE = 100_000


@dataclass(frozen=True, eq=False)
class Bands:
    smallest: NDArray[np.float64]
    largest: NDArray[np.float64]
    counts: NDArray[np.int64]  # a row for each band, and a column for each class
    classes: list[Any]  # sorted

    @classmethod
    def of(cls, cells: Sequence[Sequence[Any]]) -> "Bands":
        """From rows of band, class, smallest, largest and count."""
        keys, labels, lows, highs, sizes = zip(*cells, strict=True) if cells else [()] * 5
        place = {label: index for index, label in enumerate(sorted(set(labels)))}
        distinct, band = np.unique(np.array(keys, dtype=float), return_inverse=True)
        smallest, largest = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        counts = np.zeros((len(distinct), len(place)), dtype=np.int64)
        np.minimum.at(smallest, band, lows)
        np.maximum.at(largest, band, highs)
        np.add.at(counts, (band, np.array([place[label] for label in labels], dtype=int)), sizes)
        return cls(smallest, largest, counts, list(place))

    def __len__(self) -> int:
        return len(self.smallest)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def mixed(self) -> NDArray[np.bool_]:
        """Which bands hold more than one value."""
        return self.smallest < self.largest

    def cut_before(self, band: int) -> float:
        """Midway between the band and the one below it."""
        below, above = float(self.largest[band - 1]), float(self.smallest[band])
        middle = below / 2 + above / 2
        return middle if below < middle <= above else above

    def replacing(self, which: NDArray[np.bool_], finer: "Bands") -> "Bands":
        counts = np.zeros((len(finer), len(self.classes)), dtype=np.int64)
        counts[:, [self.classes.index(label) for label in finer.classes]] = finer.counts
        smallest = np.concatenate([self.smallest[~which], finer.smallest])
        largest = np.concatenate([self.largest[~which], finer.largest])
        order = np.argsort(smallest)
        return Bands(
            smallest[order], largest[order], np.concatenate([self.counts[~which], counts])[order], self.classes
        )


class _BandCounts(Fetch):
    """A fetch that `side_by_side` can merge with others. `relation` is the query of `rows` alone."""

    rows: Relation

    def __init__(self, rows: Relation) -> None:
        super().__init__(_band_counts([rows]))
        object.__setattr__(self, "rows", rows)


class Banded:
    """The finite values of a column in some rows. With a target, rows without a class are left out."""

    def __init__(self, rows: Rows, column: Column, target: Column | None = None) -> None:
        self.x = column.finite
        self.label = Lit(0) if target is None else target.value
        self.rows = rows if target is None else rows.such_that(is_present(target.value))

    def bands(self) -> Fit[Bands]:
        (low, high), (n,) = yield from gather([extent(self.rows, self.x), aggregate(self.rows, count(self.x))])
        if n <= EXACT_ROWS or low == high:
            return (yield from self._count(self.x))
        bands = yield from self._count(self._even_band(low, high))
        for _ in range(_MOST_SPLITS):
            crowded = bands.mixed & (bands.sizes > n / _CROWDED)
            if not crowded.any():
                break
            bands = yield from self.split(bands, crowded)
        if bands.mixed.any() and len(bands) + bands.mixed.sum() <= BANDS:
            (distinct,) = yield from aggregate(self.rows, sql("statistics/aggregates.distinct", self.x))
            if distinct <= BANDS:
                return (yield from self._count(self.x))
        return bands

    def split(self, bands: Bands, which: NDArray[np.bool_]) -> Fit[Bands]:
        """The bands, with the chosen ones split further: into single values if they hold few."""
        runs = np.flatnonzero(np.diff(which, prepend=False, append=False)).reshape(-1, 2).tolist()
        runs = sorted(sorted(runs, key=lambda run: -bands.sizes[run[0] : run[1]].sum())[:_MOST_RANGES])
        chosen, branches = np.zeros_like(which), []
        for place, (start, stop) in enumerate(runs):
            chosen[start:stop] = True
            low, high = float(bands.smallest[start]), float(bands.largest[stop - 1])
            key = self._even_band(low, high) + sql("statistics/bands.magnitude_band", self.x)
            branches.append((sql("common.between", self.x, low, high), key + place * _KEYS_PER_RANGE))
        band = self.x if bands.sizes[chosen].sum() <= EXACT_ROWS else cases(branches)
        return bands.replacing(chosen, (yield from self._count(band, any_of([inside for inside, _ in branches]))))

    def _even_band(self, low: float, high: float) -> Expr:
        half_width = (high / 2 - low / 2) / BANDS or high - low
        return sql("statistics/bands.even_band", self.x, low / 2, half_width)

    def _count(self, band: Expr, among: Expr | None = None) -> Fit[Bands]:
        rows = self.rows.such_that(is_present(self.x) if among is None else among)
        values = rows.select({"x": self.x, "band": band, "class": self.label}, "values_to_band")
        return Bands.of([row[1:] for row in (yield from ask(_BandCounts(values)))])


def side_by_side(fits: Iterable[Fit[T]]) -> Fit[list[T]]:
    """As `gather`, but several columns' bands come in one query, and only a few columns' are in memory at a time."""
    results: list[T] = []
    waiting = iter(fits)
    while batch := list(islice(waiting, _COLUMNS_PER_QUERY)):
        running, answers = gather(batch), None
        try:
            while True:
                answers = yield from _merged(running.send(answers))  # type: ignore[arg-type]
        except StopIteration as finished:
            results += finished.value
    return results


def _merged(requests: list[Request]) -> Fit[list[Any]]:
    columns = [request.rows for request in requests if isinstance(request, _BandCounts)]
    if not columns:
        return (yield requests)
    cells, *others = yield [Fetch(_band_counts(columns)), *(r for r in requests if not isinstance(r, _BandCounts))]
    parts: list[list[Any]] = [[] for _ in columns]
    for cell in cells:
        parts[cell[0]].append(cell)
    return [(parts if isinstance(request, _BandCounts) else others).pop(0) for request in requests]


def _band_counts(columns: list[Relation]) -> Relation:
    return query("statistics/bands.band_counts", ["which", "band", "class", "smallest", "largest", "n"], columns)
