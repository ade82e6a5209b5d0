"""Seeded draws: a hash of each row's key, the same on every engine and in any row order."""

import hashlib
from dataclasses import replace
from typing import Any

from sqlprep.core.errors import Error, listing
from sqlprep.core.expr import Expr, Ref, Shared, sql
from sqlprep.core.frame import KEY, Frame
from sqlprep.core.functions import any_of, count, count_where, is_missing
from sqlprep.core.options import option
from sqlprep.core.relation import select
from sqlprep.core.requests import Fit, aggregate, fetch
from sqlprep.steps.base import Step

DRAW_RANGE = 2000000011 * 2**22


def draw(key: Expr, seed: int, stream: Any = 0) -> Expr:
    """A uniform BIGINT in [0, DRAW_RANGE). Each seed and stream gives independent draws."""
    digest = hashlib.sha256((f"{seed}:{stream}" if stream else str(seed)).encode()).digest()
    s1, s2, s3 = (2**28 + int.from_bytes(digest[start : start + 4]) % 2**28 for start in (0, 4, 8))
    key = key if isinstance(key, Ref) else Shared(key, "unit")
    x = Shared(sql("rows/random.first_round", key, s1, s2), "hash")
    y = Shared(sql("rows/random.second_round", x, key, s1, s3), "hash")
    return sql("rows/random.third_round", y, key, s2, s3)


class RandomStep(Step, abstract=True):
    """Draw with `self.draw(frame)`, and return `self.drawn(frame)` so that the next random step is independent."""

    seed: int = option(0, "Another seed gives other draws.")

    def draw(self, frame: Frame, key: Expr | None = None) -> Expr:
        return draw(Ref(KEY) if key is None else key, self.seed, frame.draws)

    def drawn(self, frame: Frame) -> Frame:
        return replace(frame, draws=frame.draws + 1)


def check_ids(frame: Frame) -> Fit[None]:
    """Draws stand on the id, so it must name each row of the input once."""
    if not frame.ids or frame.input is None or frame.draws:
        return
    source, names = frame.input, listing(frame.ids)
    ids = [source[name] for name in frame.ids]
    fractions = [
        sql("values/cast.has_fraction", c.value) for c in ids if c.type.family == "numeric" and not c.type.whole_range
    ]
    rows, distinct, missing, fractional = yield from aggregate(
        source.rows,
        count(),
        sql("statistics/aggregates.distinct", Ref(KEY)),
        count_where(any_of([is_missing(column.value) for column in ids])),
        count_where(any_of(fractions)),
    )
    if missing:
        raise Error(f"the id {names} is missing in {missing:,} rows; fill it, or leave id out of the recipe")
    if fractional:
        raise Error(f"the id {names} has fractions, which engines spell differently; use whole numbers or text")
    if distinct < rows:  # two keys can also collide, so look at the ids themselves
        keys = {column.name: Ref(column.name) for column in ids}
        counted = select(source.relation, {**keys, KEY: count()}, "id_counts", group_by=list(keys.values()))
        repeated = yield from fetch(select(counted, keys, "repeated_ids", where=Ref(KEY) > 1, limit=3))
        if repeated:
            examples = listing(row[0] if len(row) == 1 else row for row in repeated)
            raise Error(f"the id {names} repeats, as in {examples}; name columns that are unique together")
