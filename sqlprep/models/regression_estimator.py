"""Estimates a column by linear regression on other columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlprep.core.errors import Error
from sqlprep.core.expr import Expr, Shared
from sqlprep.core.frame import Column, Frame
from sqlprep.core.requests import Fit, gather_by
from sqlprep.models.estimator import Estimator
from sqlprep.models.least_squares import fit_lines, prediction

MOST_SLOPES = 50_000  # each is a term of the SQL


class RegressionEstimator(Estimator):
    def learn(self, frame: Frame, using: Mapping[str, Sequence[str]]) -> Fit[dict[str, Any]]:
        if (slopes := sum(map(len, using.values()))) > MOST_SLOPES:
            raise Error(
                f"it would fit {slopes:,} slopes, more than the limit of {MOST_SLOPES:,}; name columns or using"
            )
        # Columns that predict each other are one set, with one scan for all their lines.
        sets: dict[frozenset[str], list[str]] = {}
        for name, predictors in using.items():
            sets.setdefault(frozenset([name, *predictors]), []).append(name)

        def learn_set(members: frozenset[str]) -> Fit[dict[str, Any]]:
            names = [name for name in frame.columns if name in members]
            xs = [frame[name].finite for name in names]
            lines = yield from fit_lines(frame.train, xs, [names.index(name) for name in sets[members]])
            return {
                name: None if line["mean"] is None else line for name, line in zip(sets[members], lines, strict=True)
            }

        found = yield from gather_by(sets, learn_set)
        return {name: found[frozenset([name, *predictors])][name] for name, predictors in using.items()}

    def estimate(self, frame: Frame, column: Column, predictors: Sequence[Column], learned: Any) -> tuple[Frame, Expr]:
        return frame, prediction(learned, [Shared(predictor.finite, "predictor") for predictor in predictors])
