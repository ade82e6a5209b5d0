"""The ways to set rows aside for testing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from msgspec import Meta

from sqlprep.core.errors import Error, warn
from sqlprep.core.expr import Expr, Ref
from sqlprep.core.frame import TRAIN, Column, Frame
from sqlprep.core.functions import cast, count, count_where, is_missing
from sqlprep.core.options import Options, option
from sqlprep.core.requests import Fit, aggregate, gather, stage
from sqlprep.core.selectors import Names
from sqlprep.core.types import TEXT
from sqlprep.plan.pipeline import fit_all
from sqlprep.statistics.overall import Overall
from sqlprep.steps.base import Step
from sqlprep.steps.rows.bootstrap import Bootstrap
from sqlprep.steps.rows.folds import Folds
from sqlprep.steps.rows.split import Split

MOST_FOLDS = 1_000
MOST_STAGED_VALUES = 30_000_000
USUAL_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Trial:
    """The recipe is fitted on one frame, and meets the other as it would meet new data."""

    train: Frame
    test: Frame


class Scheme(Options):
    folds: Annotated[int, Meta(ge=2)] | str | None = option(None, "A number, loo, or the column with each row's fold.")
    holdout: Annotated[float, Meta(gt=0, lt=1)] | None = option(None, "Test once, on this share of the rows.")
    bootstrap: Annotated[int, Meta(ge=1, le=MOST_FOLDS)] | None = option(None, "Repeat the bootstrap this often.")
    stratify: bool = option(True, "Keep the target's proportions.")
    group: Names | None = option(None, "Keep rows that share these columns together.")
    seed: int = option(0, "Another seed gives other draws.")

    @classmethod
    def kind(cls) -> str:
        return "evaluate"

    def check(self) -> None:
        if len(given := [name for name in ("folds", "holdout", "bootstrap") if getattr(self, name) is not None]) > 1:
            raise Error(f"give one way to test, not {' and '.join(given)}")
        if isinstance(self.folds, int) and self.folds > MOST_FOLDS:
            raise Error(f"it refits the recipe for each fold, so it takes {MOST_FOLDS:,} at most, not {self.folds:,}")

    @property
    def is_chosen(self) -> bool:
        return (self.folds, self.holdout, self.bootstrap) != (None, None, None)


class _SplitStandIn(Step, abstract=True):
    """Takes the place of a recipe's own split, and adds the column that later steps may name."""

    name: str = option("split", "The column to add.")

    @classmethod
    def kind(cls) -> str:
        return "split"

    def apply(self, frame: Frame, learned: Any) -> Frame:
        return frame.add([Column(self.name, TEXT, cast("train" if frame.training else "test", TEXT), role="marker")])


def without_splits(steps: Sequence[Step]) -> list[Step]:
    return [_SplitStandIn(step.name) if isinstance(step, Split | Bootstrap) else step for step in steps]


def trials_of(scheme: Scheme, frame: Frame, steps: Sequence[Step], once: bool) -> Fit[tuple[str, list[Trial]]]:
    """The method in words, and its trials. `once` makes a holdout the default."""
    (size,) = yield from aggregate(frame.rows, count())
    if size < 2:
        raise Error(f"it needs at least 2 rows, to train on one and test on another, but there are {size}")
    drawers = [step for step in steps if isinstance(step, Split | Bootstrap | Folds)]
    # Rows that the recipe keeps together would leak if they were parted here.
    group = scheme.group or next((step.group for step in drawers if step.group), None)
    shared = {"group": group, "seed": scheme.seed, "name": frame.namer().unique("held_out")}
    shared |= {"stratify": frame.target.name if scheme.stratify else None}
    words = ("stratified " if scheme.stratify else "", " by group" if group else "")
    by_time = next((step for step in drawers if isinstance(step, Split) and step.time), None)
    if by_time and not scheme.is_chosen:
        return f"holdout of the latest {by_time.test:.0%}", [(yield from _held_out(frame, by_time, size))]
    if by_time:
        warn(f"the recipe splits by {by_time.time!r}, but this test trains on later rows too; leave the method out")
    if scheme.holdout or (once and not scheme.is_chosen):
        split = Split(test=scheme.holdout or 1 / 3, **shared)
        return f"holdout of {split.test:.0%}".join(words), [(yield from _held_out(frame, split, size))]
    if scheme.bootstrap:
        # Within strata of one row, that row would always be drawn and never be tested.
        draws = [Bootstrap(**shared | {"stratify": None}) for _ in range(scheme.bootstrap)]
        fits = [_held_out(replace(frame, draws=n), step, size * len(draws)) for n, step in enumerate(draws)]
        return f"{len(draws):,} bootstraps{words[1]}", (yield from gather(fits))
    if isinstance(scheme.folds, str) and scheme.folds in frame.columns:
        return f"the folds in {scheme.folds!r}", (yield from _by_column(frame, scheme.folds, added=False))
    if isinstance(scheme.folds, str) and scheme.folds != "loo":
        own = [step for step in drawers if isinstance(step, Folds) and step.name == scheme.folds]
        folds, method = own[0] if own else frame[scheme.folds], "the recipe's folds"
        assert isinstance(folds, Folds)
    elif scheme.folds == "loo":
        if size > MOST_FOLDS and not group:
            raise _too_many(f"leave-one-out on {size:,} rows")
        folds, method = Folds(k="loo", **shared | {"stratify": None}), f"leave-one-out{words[1]}"
    else:
        k = scheme.folds or min(USUAL_FOLDS, size)
        if k > size:
            raise Error(f"folds is {k:,}, but there are only {size:,} rows; use fewer folds")
        folds, method = Folds(k=k, **shared), f"{k}-fold cross-validation".join(words)
    return method, (yield from _by_column((yield from _marked(frame, folds, size)), folds.name, added=True))


def _too_many(what: str) -> Error:
    return Error(f"{what} would refit the recipe more than the limit of {MOST_FOLDS:,} times; use 10 folds instead")


def _marked(frame: Frame, step: Step, size: int) -> Fit[Frame]:
    """The frame after a step that draws rows. A small one is stored, so that no later scan draws again."""
    frame = (yield from fit_all(frame, [step])).frames[-1]
    if size * len(frame.relation.names) > MOST_STAGED_VALUES:
        return frame
    return replace(frame, relation=(yield from stage(frame.relation)))


def _held_out(frame: Frame, step: Split | Bootstrap, size: int) -> Fit[Trial]:
    marked = yield from _marked(frame, step, size)
    return _trial(marked, ~Ref(TRAIN), [step.name])


def _by_column(frame: Frame, name: str, added: bool) -> Fit[list[Trial]]:
    column = frame[name]
    if column.role == "target":
        raise Error(f"folds names the target {name!r}; name a column that holds each row's fold")
    (missing,) = yield from aggregate(frame.rows, count_where(is_missing(column.value)))
    if missing:
        raise Error(f"folds: column {name!r} is missing in {missing:,} rows; give every row a fold")
    tally = yield from Overall(frame, column).tally(MOST_FOLDS)
    if not tally.complete:
        raise _too_many("so many groups" if added else f"the values of {name!r}")
    if len(tally.counts) < 2:
        raise Error("all rows are in one fold, which leaves none to train on")
    frame = frame if column.role else frame.put([replace(column, role="ignore")])
    return [_trial(frame, column.value.equals(fold), [name] * added) for fold in column.type.sorted(tally.counts)]


def _trial(frame: Frame, is_test: Expr, markers: list[str]) -> Trial:
    def part(rows: Expr, training: bool) -> Frame:
        kept = frame.keep_rows(rows).drop(markers)
        return replace(kept, hidden=tuple(name for name in kept.hidden if name != TRAIN), training=training)

    return Trial(part(~is_test, True), part(is_test, False))
