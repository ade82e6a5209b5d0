"""Learned values as JSON that reads back exactly: each value that JSON lacks gets a tag."""

import datetime
import math
from decimal import Decimal
from typing import Any

import msgspec

_READERS = {
    "$double": float,
    "$decimal": Decimal,
    "$date": datetime.date.fromisoformat,
    "$timestamp": datetime.datetime.fromisoformat,
    "$pairs": lambda pairs: {_hashable(decode(key)): decode(value) for key, value in pairs},
}


def encode(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"$double": str(float(value))}
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        if all(isinstance(key, str) and key not in _READERS for key in value):
            return {key: encode(item) for key, item in value.items()}
        return {"$pairs": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, Decimal):
        return {"$decimal": str(value)}
    if isinstance(value, datetime.date):
        return {"$timestamp" if isinstance(value, datetime.datetime) else "$date": value.isoformat()}
    if isinstance(value, msgspec.Struct):
        return encode(msgspec.to_builtins(value))
    return encode(value.tolist())  # NumPy


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and (tag := next(iter(value))) in _READERS:
        return _READERS[tag](value[tag])  # type: ignore[operator]
    return {key: decode(item) for key, item in value.items()}


def _hashable(key: Any) -> Any:
    return tuple(key) if isinstance(key, list) else key
