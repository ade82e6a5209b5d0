from typing import Any

from sqlprep.core.frame import Frame
from sqlprep.core.functions import when
from sqlprep.core.options import option
from sqlprep.core.requests import Fit
from sqlprep.core.selectors import Names
from sqlprep.core.types import TEXT
from sqlprep.steps.copies import repeat_rows, times_drawn
from sqlprep.steps.drawing import STRATIFY, DrawingStep, refuse_second_split, with_absent, with_split
from sqlprep.steps.randomness import check_ids


class Bootstrap(DrawingStep):
    """Train on as many draws with replacement as there are rows, and test on the rows never drawn.

    About 36.8% of the rows are left to test on. Later steps learn from the training rows only, each as often as it
    was drawn. A missing stratum or group is one of its own.
    """

    stratify: Names | None = option(None, STRATIFY)
    group: Names | None = option(None, "Draw whole groups of the rows that share these columns.")
    name: str = option("split", "The column to add.")

    def measure(self, frame: Frame, learned: Any) -> Fit[None]:
        return check_ids(frame)

    def build(self, frame: Frame, learned: Any, found: None) -> Frame:
        refuse_second_split(frame)
        ranking = self.ranking(frame, learned, self.group, joins_copies=True)
        joined, times = times_drawn(ranking, lambda sizes: sizes.stratum, lambda key: self.redraw(frame, key))
        return self.drawn(repeat_rows(with_split(joined, self.name, times > 0), when(times > 0, times, 1)))

    def skip(self, frame: Frame, learned: Any) -> Frame:
        return with_absent(frame, self.name, TEXT)
