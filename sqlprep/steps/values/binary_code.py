from typing import Any

from sqlprep.core.errors import warn
from sqlprep.core.expr import sql
from sqlprep.core.frame import Column, Frame
from sqlprep.core.options import option
from sqlprep.core.requests import Fit
from sqlprep.core.types import TINYINT
from sqlprep.statistics.overall import Overall
from sqlprep.steps.categories import choose_categories, number_from_one, ordered_categories
from sqlprep.steps.column_step import ExpandingStep, Output, Part


class BinaryCode(ExpandingStep):
    """Number the values from 1, and write the number's bits in `<column>_1`, `<column>_2`, ..., highest first.

    Without `order`, the training values are sorted; there may be 1,000,000. An unseen value gives all zeros, and a
    missing one is missing in every bit.
    """

    order: list[Any] | None = option(None, "The values, in order. A training value outside it is an error.")

    takes = ("categorical",)
    categories_in = "order"

    def chosen(self, frame: Frame) -> list[str]:
        return choose_categories(frame, self.columns)

    @property
    def settled_by_sample(self) -> bool:
        return self.order is not None

    def learn_column(self, values: Overall) -> Fit[Any]:
        order = yield from ordered_categories(values, self.order)
        if not order:
            warn(f"column {values.name!r} has no values to learn from, so every value will be unseen")
        return {"order": order}

    def outputs(self, column: Column, learned: Any, frame: Frame) -> list[Output]:
        number = number_from_one(column, learned["order"])
        bits = max(len(learned["order"]).bit_length(), 1)
        return [
            Part(place, sql("values/binary_code.bit", number, 2 ** (bits - place), 2 ** (bits - place + 1)), TINYINT)
            for place in range(1, bits + 1)
        ]
