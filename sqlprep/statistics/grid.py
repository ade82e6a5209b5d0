"""Numbers as about a thousand rising codes that hold similar shares of the rows."""

import math
from itertools import pairwise

from sqlprep.core.expr import Expr, sql
from sqlprep.core.functions import cast, is_present, when
from sqlprep.core.requests import Fit
from sqlprep.core.types import Type
from sqlprep.statistics.values import Values

SMALLINT = Type("SMALLINT")
CODES = 1200  # no code is higher
_SHARES = (0, 0.001, 0.008, 0.04, 0.13, 0.3, 0.5, 0.7, 0.87, 0.96, 0.992, 0.999, 1)


def knots_of(values: Values) -> Fit[list[float]]:
    """A few exact quantiles, closer together in the tails."""
    return [quantile.ceiling for quantile in (yield from values.quantiles(_SHARES))]


def grid_code(x: Expr, knots: list[float]) -> Expr:
    """Even steps between the knots. Each knot has a code to itself, as a value that many rows share is one."""
    pieces: list[tuple[float, Expr]] = []  # where each starts
    first = 0
    for (low, high), (start, end) in zip(pairwise(knots), pairwise(_SHARES), strict=True):
        if low != high:
            steps = max(24, round(1024 * (end - start)))
            width = (high - low) / steps
            code = sql("statistics/grid.step", x, low, width, first) if 0 < width < math.inf else when(x >= low, first)
            pieces.append((low, code))
            first += steps + 2
    pieces.append((knots[-1], when(is_present(x), first)))

    def search(among: list[tuple[float, Expr]]) -> Expr:
        middle = len(among) // 2
        return when(x < among[middle][0], search(among[:middle]), search(among[middle:])) if middle else among[0][1]

    return cast(search(pieces), SMALLINT)
