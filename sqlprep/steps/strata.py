"""Strata: a column's values, or the quantile bins of a continuous one."""

from typing import Any

from sqlprep.core.expr import sql
from sqlprep.core.frame import Column, Frame
from sqlprep.core.functions import cast, interval_index
from sqlprep.core.requests import Fit, gather_by
from sqlprep.core.selectors import Names, as_list
from sqlprep.core.types import BIGINT, INTEGER
from sqlprep.statistics.overall import Overall
from sqlprep.steps.values.bin import Bin

BINS = 10
FEWEST_ROWS = 10  # in the average stratum
_FIRST_ROWS = 20_000


def learn_strata(frame: Frame, stratify: Names | None) -> Fit[Any]:
    """`{"cuts": {column: cuts}}` for the continuous columns, or None if there are none."""
    names = frame.choose(as_list(stratify), ("numeric", "categorical", "temporal"))
    numeric = [name for name in names if frame[name].type.family == "numeric"]
    found = yield from gather_by(numeric, lambda name: _cuts(Overall(frame, frame[name])))
    cuts = {name: each for name, each in found.items() if each is not None}
    return {"cuts": cuts} if cuts else None


def strata_of(frame: Frame, stratify: Names | None, learned: Any) -> list[Column]:
    cuts = (learned or {}).get("cuts", {})
    names = frame.choose(as_list(stratify), ("numeric", "categorical", "temporal"))
    return [_stratum(frame.need(name), cuts.get(name)) for name in names]


def _stratum(column: Column, cuts: list[float] | None) -> Column:
    if cuts is not None:
        return column.becomes(cast(interval_index(column.number, cuts), INTEGER), INTEGER)
    if column.type.family == "temporal":  # a number comes back from every engine as it is
        return column.becomes(sql("dialect/dates.microseconds", column.expr), BIGINT)
    return column


def _cuts(values: Overall) -> Fit[list[float] | None]:
    # The first rows usually show that a column is continuous, which spares counting all its values.
    tally = yield from Overall(values.frame, values.column, values.rows.head(_FIRST_ROWS)).tally()
    if tally.complete:
        tally = yield from values.tally()
    if tally.complete:
        are_codes = all(value % 1 == 0 for value in tally.counts)
        most = max(BINS, sum(tally.counts.values()) // FEWEST_ROWS if are_codes else 0)
        if len(tally.counts) <= most:
            return None
    bins = min(BINS, max(2, (yield from values.count()) // FEWEST_ROWS))
    return (yield from Bin(bins=bins).learn_column(values))["cuts"]
