"""Chooses the engine for a URL, a file or a connection."""

import os
import re
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from sqlprep.core.errors import Error
from sqlprep.engines.base import Database

# From a URL's scheme to the module and class of its engine.
_SCHEMES = {
    "postgresql": ("postgres", "Postgres"),
    "postgres": ("postgres", "Postgres"),
    "sc": ("spark", "Spark"),
    "chdb": ("clickhouse", "Chdb"),
}


def connect(target: Any = ":memory:", dialect: str | None = None, read_only: bool = False) -> Database:
    """Connect by URL or DuckDB file, or use a connection or SparkSession that is open already."""
    if isinstance(target, Database):
        return target
    if isinstance(target, str) and (url := re.match(r"([a-z][a-z0-9]+)(\+\w+)?://", target)) and url[1] != "duckdb":
        if url[1] not in _SCHEMES:
            raise Error(
                f"unknown kind of database {url[1]!r}; use a DuckDB file or {', '.join(s + '://' for s in _SCHEMES)}"
            )
        module, name = _SCHEMES[url[1]]
        return getattr(import_module(f"sqlprep.engines.{module}"), name).open(target)
    from sqlprep.engines.duckdb import DuckDB

    if isinstance(target, str | os.PathLike):
        path = str(target).removeprefix("duckdb://") or ":memory:"
        return DuckDB.open(path if path == ":memory:" else str(Path(path).expanduser()), read_only)
    package = type(target).__module__.partition(".")[0].lstrip("_")
    if package == "duckdb":
        return DuckDB(target, borrowed=True)
    if package == "pyspark":
        return import_module("sqlprep.engines.spark").Spark(target)
    raise Error(f"cannot connect to a {type(target).__name__}; give a URL, a DuckDB file or a connection")


def driver(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise Error(
            f"this needs the package {module.partition('.')[0]}; install sqlprep with the extra [{extra}]"
        ) from None
