from fractions import Fraction
from typing import Annotated, Any

from msgspec import Meta

from sqlprep.core.errors import Error
from sqlprep.core.expr import NULL, Shared
from sqlprep.core.frame import TRAIN, Column, Frame
from sqlprep.core.functions import cast, when
from sqlprep.core.options import option
from sqlprep.core.requests import Fit, gather
from sqlprep.core.selectors import Names, as_list
from sqlprep.core.types import TEXT
from sqlprep.steps.randomness import RandomStep, check_ids
from sqlprep.steps.ranking import Ranking


def rounded_share(size: Any, fraction: float) -> Any:
    """round(size * fraction) with halves up, in integers, so that 0.35 of 10 is 4 on every engine."""
    above, below = Fraction(fraction).limit_denominator(10**7).as_integer_ratio()
    return (size * (2 * above) + below) // (2 * below)


class Split(RandomStep):
    """Mark each row as train or test. Later steps learn from the training rows only.

    The test set has exactly round(rows * test) rows, halves up: in each stratum, and counted in groups where there
    are groups. A missing stratum or group is one of its own, and a missing time is the earliest. Equal times are
    told apart by the seeded draw.
    """

    test: Annotated[float, Meta(gt=0, lt=1)] = option(1 / 3, "The share of rows, or of groups, to test on.")
    stratify: Names | None = option(None, "Keep these columns' proportions in both sets.")
    group: Names | None = option(None, "Keep rows that share these columns together.")
    time: str | None = option(None, "Test on the latest rows by this column.")
    name: str = option("split", "The column to add.")

    @property
    def training_only(self) -> bool:
        return True

    def inspect(self, frame: Frame, learned: Any) -> Fit[Any]:
        _, measured = yield from gather([check_ids(frame), self._ranking(frame).measure(self._boundaries)])
        return measured

    def apply(self, frame: Frame, learned: Any) -> Frame:
        if frame.is_train is not None:
            raise Error("the rows are split already; use folds to divide the training rows further")
        ranked, portion = self._ranking(frame).portion(self._boundaries, learned)
        is_train = Shared(portion.equals(0), "is_train")
        marker = Column(self.name, TEXT, cast(when(is_train, "train", "test"), TEXT), role="marker")
        return self.drawn(ranked.add([marker], hidden={TRAIN: is_train}))

    def skip(self, frame: Frame, learned: Any) -> Frame:
        return frame.add([Column(self.name, TEXT, cast(NULL, TEXT), role="marker", absent=True)])

    def _boundaries(self, size: Any) -> list[Any]:
        return [size - rounded_share(size, self.test)]

    def _ranking(self, frame: Frame) -> Ranking:
        strata = frame.choose(as_list(self.stratify), ("numeric", "categorical", "temporal"))
        times = frame.choose(as_list(self.time), ("numeric", "temporal"))
        return Ranking(
            frame,
            lambda key: self.draw(frame, key),
            strata=[frame.need(name) for name in strata],
            group=[frame.need(name) for name in as_list(self.group)],
            time=frame.need(times[0]) if times else None,
        )
