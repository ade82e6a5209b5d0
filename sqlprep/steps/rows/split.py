from typing import Annotated, Any

from msgspec import Meta

from sqlprep.core.errors import warn
from sqlprep.core.expr import Shared
from sqlprep.core.frame import Frame
from sqlprep.core.options import option
from sqlprep.core.requests import Fit
from sqlprep.core.selectors import Names, as_list
from sqlprep.core.types import TEXT
from sqlprep.steps.drawing import STRATIFY, DrawingStep, measure_and_check, refuse_second_split, with_absent, with_split
from sqlprep.steps.portions import Measured, portions, rounded_share
from sqlprep.steps.ranking import Ranking, Sizes


class Split(DrawingStep):
    """Mark each row as train or test. Later steps learn from the training rows only.

    The test set has exactly round(rows * test) rows, halves up: in each stratum, and counted in groups where there
    are groups. A group belongs to its commonest stratum, and has the time of its latest row. A missing stratum or
    group is one of its own, and a missing time is the earliest. Equal times are told apart by the seeded draw.
    """

    test: Annotated[float, Meta(gt=0, lt=1)] = option(1 / 3, "The share of rows, or of groups, to test on.")
    stratify: Names | None = option(None, STRATIFY)
    group: Names | None = option(None, "Keep rows that share these columns together.")
    time: str | None = option(None, "Test on the latest rows by this column.")
    name: str = option("split", "The column to add.")

    def measure(self, frame: Frame, learned: Any) -> Fit[Measured]:
        ranking = self._ranking(frame, learned)
        found = yield from measure_and_check(ranking, self._boundaries)
        if found.total and (training := found.sum(lambda sizes: self._boundaries(sizes)[0])) in (0, found.total):
            few = f"too few {ranking.noun}{' in each stratum' * bool(ranking.strata)}"
            warn(f"there are {few}, so the {'test' if training else 'training'} set is empty")
        return found

    def build(self, frame: Frame, learned: Any, found: Measured | None) -> Frame:
        cut = portions(self._ranking(frame, learned), self._boundaries, found)
        return self.drawn(with_split(cut.frame, self.name, Shared(cut.index.equals(0), "is_train")))

    def added_rows(self, found: Measured) -> int:
        return 0

    def skip(self, frame: Frame, learned: Any) -> Frame:
        return with_absent(frame, self.name, TEXT)

    def _boundaries(self, sizes: Sizes) -> list[Any]:
        return [sizes.stratum - rounded_share(sizes.stratum, self.test)]

    def _ranking(self, frame: Frame, learned: Any) -> Ranking:
        refuse_second_split(frame)
        time = next(map(frame.need, frame.choose(as_list(self.time), ("numeric", "temporal"))), None)
        return self.ranking(frame, learned, self.group, time=time, joins_copies=True)
