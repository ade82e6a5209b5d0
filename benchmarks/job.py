"""One benchmark job: the same work by sqlprep and by its peers, each in a process of its own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

NUMBERS = [f"n{i}" for i in range(10)]
LABELS = [f"c{i}" for i in range(5)]

Work = Callable[[str, str], Any]  # from an input path to an output path; it imports what it needs itself


@dataclass(frozen=True)
class Job:
    name: str
    ours: dict[str, Any] | Work  # a recipe, which runs through the command and through Python, or a function
    peers: dict[str, Work]
    agree: Callable[[str, str], None]  # asserts that our output and a peer's give the same answer
    table: str = "standard"  # a name in tables.py
    rows: int = 5_000_000
    command: list[str] = field(default_factory=list)  # for a function: its command line, with {source} and {out}
    by_hand: Work | None = None  # the same job written for one input with no library, which is the mark to reach
    agree_with: dict[str, Callable[[str, str], None]] = field(default_factory=dict)  # in place of `agree`, by contender

    @property
    def contenders(self):
        return {"sqlprep": self.ours, **self.peers, **({"by hand": self.by_hand} if self.by_hand else {})}
