"""What a step is."""

import re
from typing import Any, ClassVar

from sqlprep.core.frame import Frame
from sqlprep.core.options import Options
from sqlprep.core.requests import Fit, done

STEP_CLASSES: dict[str, type["Step"]] = {}


class Step(Options):
    """A step learns plain values from a frame, and applies them to a frame. It never runs a query itself.

    A subclass is registered under its name in snake case. Declare a base class with `abstract=True`.
    """

    shorthand: ClassVar[str | None] = None  # the parameter that a recipe file gives as the step's whole body

    def __init_subclass__(cls, abstract: bool = False) -> None:
        if not abstract:
            STEP_CLASSES[cls.kind()] = cls

    @classmethod
    def kind(cls) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower()

    @property
    def training_only(self) -> bool:
        return False

    @property
    def settled_by_sample(self) -> bool:
        """Whether SQL that fits itself may take what `learn` gives from the data at hand, once and for all.

        That is right only for a list of output columns, and where `learn` merely checks the data.
        """
        return False

    def check_settled(self, learned: Any) -> None:
        """Raise an Error if what the sample gave is a statistic after all."""

    def learn(self, frame: Frame) -> Fit[Any]:
        """What the fitted file keeps: numbers, text, dates, lists and dicts. Tuples come back as lists."""
        return done(None)

    def inspect(self, frame: Frame, learned: Any) -> Fit[Any]:
        """Checks or measures the data at hand, each time there is some. `apply` gets the result as `learned`.

        Emitted SQL has no data at hand, so `apply` must also work from what `learn` gave.
        """
        return done(learned)

    def apply(self, frame: Frame, learned: Any) -> Frame:
        raise NotImplementedError

    def skip(self, frame: Frame, learned: Any) -> Frame:
        """The frame when a training-only step does not run. Columns that it would add are added as absent."""
        return frame

    def awaiting(self, frame: Frame) -> Frame | None:
        """The frame with all that the step may change marked as pending, so that later steps can start to learn.

        None makes them wait.
        """
        return None

    def seen(self, learned: Any) -> dict[str, list[Any]]:
        """The values that it knows, by column, so that `apply` can count the others."""
        return {}

    def describe(self, learned: Any) -> list[dict[str, Any]]:
        """What was learned, as the rows of a table."""
        return [learned] if isinstance(learned, dict) and learned else []


class MappingStep(Step, abstract=True):
    """A step whose one parameter maps columns to something: `Rename(old="new")` or `Rename({"old": "new"})`."""

    def __init__(self, mapping: Any = None, /, **pairs: Any) -> None:
        assert self.shorthand
        if mapping is None and isinstance(pairs.get(self.shorthand), dict):
            mapping = pairs.pop(self.shorthand)
        super().__init__({**(mapping or {}), **pairs} if isinstance(mapping or {}, dict) else mapping)
