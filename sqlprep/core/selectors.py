"""Ways to choose columns."""

import re
from typing import Literal

import msgspec

from sqlprep.core.errors import Error

Names = str | list[str]
_Family = Literal["numeric", "categorical", "temporal"]


class Selector(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Columns by type and name. `sp.numeric() - "age"` leaves one out."""

    type: _Family | list[_Family] | None = None
    matches: str | None = None
    excluded: Names = msgspec.field(default_factory=list, name="except")

    def __post_init__(self) -> None:
        try:
            re.compile(self.matches or "")
        except re.error as error:
            raise Error(f"matches: {self.matches!r} is not a regular expression: {error}") from None

    def __sub__(self, names: Names) -> "Selector":
        return Selector(self.type, self.matches, [*as_list(self.excluded), *as_list(names)])


Columns = str | list[str] | Selector | None


def as_list(names: str | list[str] | tuple[str, ...] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def numeric(matches: str | None = None) -> Selector:
    return Selector("numeric", matches)


def categorical(matches: str | None = None) -> Selector:
    return Selector("categorical", matches)


def temporal(matches: str | None = None) -> Selector:
    return Selector("temporal", matches)


def matches(pattern: str) -> Selector:
    return Selector(matches=pattern)


def everything() -> Selector:
    return Selector()
