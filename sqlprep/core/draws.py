"""A seeded hash of a key, the same on every engine."""

import hashlib
from typing import Any

from sqlprep.core.expr import Expr, Ref, Shared, sql

DRAW_RANGE = 2000000011 * 2**22


def draw(key: Expr, seed: int, stream: Any = 0) -> Expr:
    """A uniform BIGINT in [0, DRAW_RANGE). Each seed and stream gives independent draws."""
    digest = hashlib.sha256((f"{seed}:{stream}" if stream else str(seed)).encode()).digest()
    s1, s2, s3 = (2**28 + int.from_bytes(digest[start : start + 4]) % 2**28 for start in (0, 4, 8))
    key = key if isinstance(key, Ref) else Shared(key, "unit")
    x = Shared(sql("rows/random.first_round", key, s1, s2), "hash")
    y = Shared(sql("rows/random.second_round", x, key, s1, s3), "hash")
    return sql("rows/random.third_round", y, key, s2, s3)
