"""Names for generated columns: the same on every engine."""

import re
import unicodedata
from collections.abc import Iterable

HIDDEN = "_sp_"  # starts the names of working columns, which never reach the result
LONGEST_NAME = 63  # bytes; PostgreSQL cuts longer names silently


def slug(value: object) -> str:
    text = unicodedata.normalize("NFC", str(value).lower())
    # Marks (M) are the vowels of many scripts.
    kept = "".join(char if char.isalnum() or unicodedata.category(char)[0] == "M" else "_" for char in text)
    return re.sub("_+", "_", kept)


class Namer:
    """Hands out names that are unique ignoring case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}
        self._last_number: dict[str, int] = {}

    def unique(self, wanted: str) -> str:
        stem = name = _cut(wanted, LONGEST_NAME)
        while name.lower() in self._taken:
            number = self._last_number[stem] = self._last_number.get(stem, 1) + 1
            name = f"{_cut(stem, LONGEST_NAME - len(str(number)) - 1)}_{number}"
        self._taken.add(name.lower())
        return name

    def generated(self, column: str, value: object) -> str:
        return self.unique(f"{column}_{slug(value)}")


def _cut(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore")
