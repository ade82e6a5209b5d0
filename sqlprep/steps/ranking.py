"""Puts rows, or whole groups of rows, in a seeded order, and cuts that order at exact counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlprep.core.expr import Expr, Ref, Shared, sql
from sqlprep.core.frame import KEY, Column, Frame
from sqlprep.core.functions import all_of, any_of, cases, cast, coalesce, count, is_missing, pick, total, when
from sqlprep.core.keys import key_of
from sqlprep.core.names import HIDDEN
from sqlprep.core.relation import Join, Relation, columns_of, select
from sqlprep.core.requests import Fit, fetch
from sqlprep.core.types import BIGINT, DOUBLE
from sqlprep.steps.randomness import DRAW_RANGE

RANK, SIZE = HIDDEN + "rank", HIDDEN + "size"
_UNIT, _DRAW, _TIME, _SLICE = (HIDDEN + name for name in ("unit", "draw", "time", "slice"))
SLICES = 1024
MOST_INLINED_STRATA = 200

Boundaries = Callable[[Any], Sequence[Any]]  # from a stratum's size to the ranks where new portions start


@dataclass(frozen=True, eq=False)
class Ranking:
    """An order within each stratum: by time if there is one, then by the draw."""

    frame: Frame
    draw: Callable[[Expr], Expr]
    strata: Sequence[Column] = ()
    group: Sequence[Column] = ()
    time: Column | None = None

    @property
    def whole_groups(self) -> bool:
        return bool(self.group) or self.frame.copies

    def ranked(self) -> Frame:
        """The frame with the hidden columns RANK (from 0) and SIZE, of the row or its group in its stratum."""
        frame = self.frame
        if not self.whole_groups:
            relation = self._rank(self._with_terms(frame.relation, columns_of(frame.relation)))
            hidden = tuple(dict.fromkeys([*frame.hidden, RANK, SIZE]))
            return replace(frame, relation=relation, hidden=hidden, reordered=True)
        units = Join(self._ranked_units(), "u", self._unit.equals(Ref(_UNIT, "u")))
        return replace(
            frame.put([], joins=[units], hidden={RANK: Ref(RANK, "u"), SIZE: Ref(SIZE, "u")}), reordered=True
        )

    def measure(self, boundaries: Boundaries) -> Fit[Any]:
        """Finds the rows at the boundaries, so that `portion` needs no sort. None if they cannot be inlined."""
        if self.whole_groups and (self.strata or self.time):
            return None
        ranks = boundaries(Ref(SIZE))
        near = any_of([Ref(RANK).equals(0), *(sql("common.between", Ref(RANK), rank - 1, rank) for rank in ranks)])
        names = [*self._strata_names, SIZE, RANK, *self._order_names]
        limit = MOST_INLINED_STRATA * (2 * len(ranks) + 1)
        outputs = {name: Ref(name) for name in names}
        rows = yield from fetch(select(self._ranked_units(), outputs, "boundary_rows", where=near, limit=limit))
        width = len(self.strata)
        sizes = {row[:width]: row[width] for row in rows}
        marks = {(row[:width], row[width + 1]): row[width + 2 :] for row in rows}
        cuts = {key: [marks.get((key, rank)) for rank in boundaries(size)] for key, size in sizes.items()}
        tied = any(marks.get((key, rank - 1)) == mark for (key, rank), mark in marks.items())
        return None if tied or len(rows) == limit or len(sizes) > MOST_INLINED_STRATA else cuts

    def portion(self, boundaries: Boundaries, measured: Any) -> tuple[Frame, Expr]:
        """A frame to go on from, and over it the number of boundaries that each row has reached."""
        if measured is None:
            return self.ranked(), total([when(Ref(RANK) >= rank, 1, 0) for rank in boundaries(Ref(SIZE))])
        strata = sorted(measured, key=str)
        order = [*self._time_terms, Shared(self.draw(self._unit), "draw")]
        index = Shared(self._stratum_index(strata), "stratum")
        reached = []
        for place in range(len(boundaries(1))):
            marks = [measured[key][place] or [None] * len(order) for key in strata]
            limits = [[mark[i] for mark in marks] for i in range(len(order))]
            types = [*[self._time_type] * len(self._time_terms), BIGINT]
            *time, draw = [
                pick(index, limit, of) if self.strata else next(iter(limit), None)
                for limit, of in zip(limits, types, strict=True)
            ]
            passed = order[-1] >= draw
            reached.append(when((order[0] > time[0]) | (order[0].equals(time[0]) & passed) if time else passed, 1, 0))
        return self.frame, total(reached)

    @property
    def _unit(self) -> Expr:
        return key_of(self.group) if self.group else Ref(KEY)

    @property
    def _time_type(self) -> Any:
        return DOUBLE if self.time and self.time.type.family == "numeric" and not self.time.type.whole_range else BIGINT

    @property
    def _time_terms(self) -> list[Expr]:
        """The time as a number. Rows without one count as the earliest."""
        if self.time is None:
            return []
        if self.time.type.family == "temporal":
            return [coalesce(sql("dialect/dates.microseconds", self.time.expr), -(2**63) + 1)]
        return [coalesce(cast(self.time.value, self._time_type), -(2**63) + 1 if self._time_type == BIGINT else -1e308)]

    @property
    def _strata_names(self) -> list[str]:
        return [f"{HIDDEN}stratum_{index}" for index in range(len(self.strata))]

    @property
    def _order_names(self) -> list[str]:
        return [_TIME, _DRAW] if self.time else [_DRAW]

    def _stratum_index(self, strata: list[tuple[Any, ...]]) -> Expr:
        def matches(key: tuple[Any, ...]) -> Expr:
            pairs = zip(self.strata, key, strict=True)
            return all_of([is_missing(c.value) if value is None else c.value.equals(value) for c, value in pairs])

        return cases([(matches(key), index) for index, key in enumerate(strata)], 0)

    def _terms(self) -> dict[str, Expr]:
        strata = dict(zip(self._strata_names, (column.value for column in self.strata), strict=True))
        return {_UNIT: self._unit, **strata, **dict(zip([_TIME], self._time_terms, strict=False))}

    def _with_terms(self, relation: Relation, carried: dict[str, Expr]) -> Relation:
        return select(relation, {**carried, **self._terms(), _DRAW: self.draw(self._unit)}, f"{self.frame.label}_draws")

    def _ranked_units(self) -> Relation:
        label = self.frame.label
        if not self.whole_groups:
            return self._rank(self._with_terms(self.frame.relation, {}))
        rows = select(self.frame.relation, self._terms(), f"{label}_members")
        keys = {name: Ref(name) for name in [_UNIT, *self._strata_names]}
        latest = {_TIME: sql("statistics/aggregates.maximum", Ref(_TIME))} if self.time else {}
        units = select(rows, {**keys, **latest, SIZE: count()}, f"{label}_units", group_by=list(keys.values()))
        if self.strata:  # a group of mixed rows counts in its commonest stratum
            kinds = [column.type.kind == "text" for column in self.strata]
            place = sql("rows/ranking.commonest_first", Ref(_UNIT), Ref(SIZE), list(keys.values())[1:], kinds)
            latest = {_TIME: sql("rows/ranking.latest", Ref(_TIME), Ref(_UNIT))} if self.time else {}
            units = select(units, {**keys, **latest, RANK: place}, f"{label}_strata")
        outputs = {name: Ref(name) for name in [*keys, *latest]} | {_DRAW: self.draw(Ref(_UNIT))}
        return self._rank(select(units, outputs, f"{label}_draws", where=Ref(RANK).equals(1) if self.strata else None))

    def _rank(self, rows: Relation) -> Relation:
        strata, label = [Ref(name) for name in self._strata_names], f"{self.frame.label}_ranks"
        order = [Ref(name) for name in [*self._order_names, _UNIT]]
        if not self.frame.dialect.distributed:
            windows = {RANK: sql("rows/ranking.rank", strata, order), SIZE: sql("rows/ranking.size", strata)}
            return select(rows, {**columns_of(rows), **windows}, label)
        by_day = self.time is not None and self.time.type.family == "temporal"
        piece = (
            (Ref(_TIME) // 86_400_000_000 if by_day else Ref(_TIME))
            if self.time
            else Ref(_DRAW) // (DRAW_RANGE // SLICES)
        )
        sliced = select(rows, {**columns_of(rows), _SLICE: piece}, f"{label}_slices")
        keys = {name: Ref(name) for name in [*self._strata_names, _SLICE]}
        counts = select(sliced, {**keys, SIZE: count()}, f"{label}_counts", group_by=list(keys.values()))
        totals = {
            RANK: sql("rows/ranking.rows_before", Ref(SIZE), strata, Ref(_SLICE)),
            SIZE: sql("rows/ranking.rows_in_all", Ref(SIZE), strata),
        }
        on = all_of([sql("rows/ranking.same", Ref(name), Ref(name, "s")) for name in keys])
        offsets = Join(select(counts, {**keys, **totals}, f"{label}_offsets"), "s", on)
        rank = Ref(RANK, "s") + sql("rows/ranking.rank", list(keys.values()), order)
        return select(sliced, {**columns_of(rows), RANK: rank, SIZE: Ref(SIZE, "s")}, label, joins=[offsets])
