from itertools import combinations
from typing import Annotated, Any, Literal

from msgspec import Meta

from sqlprep.core.errors import Error, warn
from sqlprep.core.expr import Costly, Expr, Lit, Shared, sql
from sqlprep.core.frame import Frame
from sqlprep.core.functions import total, when
from sqlprep.core.options import option
from sqlprep.core.requests import Fit
from sqlprep.models.features import Features
from sqlprep.models.softmax import softmax
from sqlprep.models.stored import MOST_PAIRS, check_pairs, kernel_sum, searching
from sqlprep.steps.model_step import Scores
from sqlprep.steps.sampled_model import Sample, SampledModel, in_target_units, of_all_classes

MOST_CLASSES = 30  # each pair of classes has a machine of its own
MOST_ITERATIONS = 2_000_000
Positive = Annotated[float, Meta(gt=0, le=1e100)]


class SVM(SampledModel):
    """Predict with a support vector machine, which scikit-learn trains on a seeded sample. Scale the columns first.

    An RBF machine stores its support vectors, which are training rows, in the fitted file and in its SQL. Each pair of
    classes has a machine, and they vote, so it takes 30 classes at most. Probabilities are a softmax of the decision
    values, at a sharpness fitted by cross-validation. Missing values and categories are treated as in `linear`, with
    250 features at most. Rare classes are favoured in the sample and weighted back.
    """

    kernel: Literal["rbf", "linear"] = option("rbf", "The kernel.")
    cost: Positive = option(1.0, "The cost of a row inside the margin: scikit-learn's C.")
    gamma: Positive | None = option(None, "The RBF's sharpness. By default, 1 over the features' total variance.")
    sample: Annotated[int, Meta(ge=2, le=20_000)] = option(5_000, "The most rows to train on.")
    max_pairs: Annotated[int, Meta(ge=1)] = option(MOST_PAIRS, "More rows times support vectors than this are refused.")

    def check(self) -> None:
        if self.gamma is not None and self.kernel != "rbf":
            raise Error("gamma goes with the kernel rbf")

    def train(self, sample: Sample, features: Features) -> dict[str, Any]:
        from sklearn.svm import SVC, SVR

        if not sample.is_continuous and (classes := len(set(sample.labels))) > MOST_CLASSES:
            raise Error(f"it takes {MOST_CLASSES} classes at most, not {classes}; group rare ones with lump first")
        gamma = self.gamma or 1 / (float(sample.offsets.var(axis=0).sum()) or 1.0)
        settings = {"kernel": self.kernel, "C": self.cost, "gamma": gamma, "max_iter": MOST_ITERATIONS}
        machine = (SVR if sample.is_continuous else SVC)(**settings).fit(sample.offsets, sample.labels, sample.weights)
        if machine.fit_status_:
            warn("it has not converged; scale the columns first, or lower cost")
        learned: dict[str, Any] = {"machines": [self._saved(machine, *each) for each in _machines(machine, sample)]}
        if self.kernel == "rbf":
            learned |= {"gamma": gamma, "vectors": machine.support_vectors_}
        return learned | ({"sharpness": _sharpness(machine, sample)} if self.probabilities else {})

    def _saved(self, machine: Any, bias: float, coefficients: Any) -> dict[str, Any]:
        if self.kernel == "linear":
            return {"bias": bias, "slopes": coefficients @ machine.support_vectors_}
        (used,) = coefficients.nonzero()
        return {"bias": bias, "vectors": used, "coefficients": coefficients[used]}

    def inspect(self, frame: Frame, learned: Any) -> Fit[Any]:
        if learned.get("vectors"):
            yield from check_pairs(frame, len(learned["vectors"]), self.max_pairs)
        return learned

    def scores(self, frame: Frame, learned: Any) -> Scores:
        features = Features(frame, learned["features"])
        decisions = [
            Costly(self._decision(features, learned, each), "decision") for each in learned.get("machines", [])
        ]
        frame = searching(frame) if self.kernel == "rbf" else frame
        if learned["classes"] is None:
            return Scores(frame, [in_target_units(learned, decisions[0])])
        size = len(learned["sampled_classes"])
        values = _votes(decisions, size) if size > 2 else [Lit(0.0), *decisions]
        found = softmax(of_all_classes(learned, [value * learned.get("sharpness", 1.0) for value in values]))
        return Scores(frame, found.scores, found.probabilities)

    def _decision(self, features: Features, learned: Any, machine: Any) -> Expr:
        if self.kernel == "linear":
            return features.weighted_sum(machine["bias"], machine["slopes"])
        if not machine["vectors"]:
            return Lit(machine["bias"])
        offsets = [Shared(x - mean, "offset") for x, mean in zip(features.axes(), features.means, strict=True)]
        pairs = zip(machine["vectors"], machine["coefficients"], strict=True)
        rows = [[*learned["vectors"][index], coefficient] for index, coefficient in pairs]
        return kernel_sum(offsets, rows, learned["gamma"]) + machine["bias"]

    def describe(self, learned: Any) -> list[dict[str, Any]]:
        rbf = {"support vectors": len(learned["vectors"]), "gamma": learned["gamma"]} if "gamma" in learned else {}
        return [{"trained on rows": learned["rows"], **rbf, "columns": learned["columns"]}]


def _machines(machine: Any, sample: Sample) -> list[tuple[float, Any]]:
    """For each pair of classes: the bias, and a coefficient for every support vector. Above 0 the second class wins."""
    import numpy as np

    if sample.is_continuous or len(machine.classes_) == 2:
        return [(machine.intercept_[0], machine.dual_coef_[0])]
    owner = np.repeat(np.arange(len(machine.classes_)), machine.n_support_)
    return [
        (-bias, -machine.dual_coef_[j - 1] * (owner == i) - machine.dual_coef_[i] * (owner == j))
        for (i, j), bias in zip(combinations(range(len(machine.classes_)), 2), machine.intercept_, strict=True)
    ]


def _votes(decisions: list[Costly], size: int) -> list[Expr]:
    """Each class's wins, plus less than a third of a vote for their margins, which settles ties."""
    wins: list[list[Expr]] = [[] for _ in range(size)]
    margins: list[list[Expr]] = [[] for _ in range(size)]
    for (first, second), decision in zip(combinations(range(size), 2), decisions, strict=True):
        wins[first].append(when(decision > 0.0, 0, 1))
        wins[second].append(when(decision > 0.0, 1, 0))
        margins[first].append(-decision)
        margins[second].append(decision)
    sums = [Shared(total(own), "margin") for own in margins]
    return [total(own) + m / ((sql("common.magnitude", m) + 1.0) * 3.0) for own, m in zip(wins, sums, strict=True)]


def _sharpness(machine: Any, sample: Sample) -> float:
    """What to multiply the decision values by, for the best likelihood of rows that the machine has not seen."""
    import numpy as np
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax
    from sklearn.model_selection import cross_val_predict

    _, labels, sizes = np.unique(sample.labels, return_inverse=True, return_counts=True)
    if sizes.min() < 3:
        values = machine.decision_function(sample.offsets)
    else:
        params = {} if sample.weights is None else {"sample_weight": sample.weights}
        folds = [(np.flatnonzero(~held), np.flatnonzero(held)) for held in _thirds(labels)]
        values = cross_val_predict(machine, sample.offsets, labels, cv=folds, method="decision_function", params=params)
    values = values if values.ndim > 1 else np.column_stack([np.zeros(len(values)), values])
    # As Platt advises, the labels are softened, which keeps the answer finite.
    wanted = (np.eye(len(sizes))[labels] * sizes[labels, None] + 1) / (sizes[labels, None] + len(sizes))

    def loss(exponent: float) -> float:
        return -np.average(
            (wanted * log_softmax(values * np.exp(exponent), axis=1)).sum(axis=1), weights=sample.weights
        )

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 5), method="bounded").x))


def _thirds(labels: Any) -> list[Any]:
    """Every third row of each class. The rows are sorted, so that blocks of them would be no fair test."""
    places = labels.argsort(kind="stable").argsort()
    return [places % 3 == third for third in range(3)]
