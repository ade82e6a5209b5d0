"""Entropy and Gini impurity of small tables of weights."""

from collections.abc import Sequence
from math import log2


def total_bits(weights: Sequence[float]) -> float:
    """The entropy times the total weight."""
    total = sum(weights)
    return sum([weight * log2(total / weight) for weight in weights if weight > 0])


def total_gini(weights: Sequence[float]) -> float:
    """The Gini impurity times the total weight."""
    total = sum(weights)
    return sum([weight * (1 - weight / total) for weight in weights if weight > 0])
