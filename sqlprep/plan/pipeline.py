"""Takes a frame through a recipe's steps, letting each start to learn as soon as its columns are known.

Rounds so follow the longest chain of steps that depend on each other, whatever the number of steps and columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlprep.core.errors import NotReady, at, muted
from sqlprep.core.frame import Frame
from sqlprep.core.requests import Fit, Request
from sqlprep.core.storage import decode, encode
from sqlprep.steps.base import Step


@dataclass
class Outcome:
    frames: list[Frame]  # before each step, and after the last
    learned: list[Any]


def place_of(index: int, step: Step) -> str:
    return f"step {index + 1} ({step.kind()})"


def apply_step(frame: Frame, index: int, step: Step, learned: Any) -> Frame:
    frame = replace(frame, label=f"step_{index + 1}_{step.kind()}")
    with at(place_of(index, step)):
        return step.skip(frame, learned) if step.training_only and not frame.training else step.apply(frame, learned)


def apply_all(frame: Frame, steps: Sequence[Step], learned: Sequence[Any]) -> list[Frame]:
    """With no data at hand, as for emitted SQL."""
    frames = [frame]
    for index, step in enumerate(steps):
        frames.append(apply_step(frames[-1], index, step, learned[index]))
    return frames


def fit_all(frame: Frame, steps: Sequence[Step], learned: Sequence[Any] | None = None) -> Fit[Outcome]:
    """With data at hand: learns, unless `learned` is given, and inspects."""
    if learned is None and any(type(step).inspect is not Step.inspect for step in steps):
        with muted():  # a dry run finds mistakes beyond the steps that later ones must wait for
            _Pipeline(steps, None, [frame], inspects=False).advance()
    pipeline = _Pipeline(steps, learned, [frame])
    while not pipeline.advance():
        pipeline.answer((yield [request for _, requests in pipeline.running.values() for request in requests]))
    return Outcome(pipeline.frames, [pipeline.finished[index][0] for index in range(len(steps))])


@dataclass
class _Pipeline:
    steps: Sequence[Step]
    learned: Sequence[Any] | None
    frames: list[Frame]  # as far as every step is finished
    inspects: bool = True
    running: dict[int, tuple[Fit[Any], list[Request]]] = field(default_factory=dict)
    finished: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # what to keep, and what to apply

    def advance(self) -> bool:
        """Applies the finished steps and starts those that can start. True when all are done."""
        frame = self.frames[-1]
        for index in range(len(self.frames) - 1, len(self.steps)):
            if index not in self.finished and index not in self.running:
                self.resume(index, self.fit(index, frame), None)
            following = self.after(index, frame)
            if following is None:
                break
            frame = following
            if index == len(self.frames) - 1 and index in self.finished:
                self.frames.append(frame)
        return len(self.frames) > len(self.steps)

    def after(self, index: int, frame: Frame) -> Frame | None:
        step = self.steps[index]
        try:
            if index in self.finished:
                return apply_step(frame, index, step, self.finished[index][1])
        except NotReady:
            pass
        try:
            with at(place_of(index, step)):
                return step.awaiting(frame)
        except NotReady:
            return None

    def fit(self, index: int, frame: Frame) -> Fit[tuple[Any, Any]]:
        step = self.steps[index]
        frame = replace(frame, label=f"step_{index + 1}_{step.kind()}")
        # Through the stored form, so that a fresh fit and a loaded one cannot differ.
        learned = decode(encode((yield from step.learn(frame)))) if self.learned is None else self.learned[index]
        if not self.inspects or (step.training_only and not frame.training):
            return learned, learned
        return learned, (yield from step.inspect(frame, learned))

    def answer(self, answers: list[Any]) -> None:
        replies = iter(answers)
        for index, (fit, requests) in list(self.running.items()):
            self.resume(index, fit, [next(replies) for _ in requests])

    def resume(self, index: int, fit: Fit[Any], answers: Any) -> None:
        self.running.pop(index, None)
        try:
            with at(place_of(index, self.steps[index])):
                self.running[index] = fit, fit.send(answers)
        except StopIteration as done:
            self.finished[index] = done.value
        except NotReady:
            pass
