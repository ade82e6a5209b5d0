"""Finds the files behind a path, a glob or a folder."""

import glob
import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from sqlprep.core.errors import Error
from sqlprep.core.files import PathLike

_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")


def find_files(source: PathLike | Sequence[PathLike]) -> list[Path]:
    """In sorted order, so that the rows have one order."""
    if not isinstance(source, str | os.PathLike):
        if not isinstance(source, list | tuple) or not source:
            raise Error(f"{source!r:.60} names no file; give a path, a glob, a folder or a list of those")
        return [file for each in source for file in find_files(each)]
    path = Path(source).expanduser()
    if path.is_file():
        return [path.absolute()]
    if path.is_dir():
        # Writers keep their bookkeeping under names that start with _ or a dot.
        inside = (file for file in path.rglob("*") if not any(p[0] in "._" for p in file.relative_to(path).parts))
        found = [file for file in inside if file.is_file()]
        found = [file for file in found if file.suffix == ".parquet"] or found
    else:
        found = [file for name in glob.glob(str(path), recursive=True) if (file := Path(name)).is_file()]  # noqa: PTH207
    if not found:
        raise _not_found(str(source), path)
    return sorted(file.absolute() for file in found)


def partitions(files: list[Path]) -> list[dict[str, str | None]]:
    """The values that each file's Hive folders, such as `year=2024`, stand for."""
    from urllib.parse import unquote

    found = []
    for file in files:
        folders = reversed(list(takewhile(lambda name: "=" in name[1:], reversed(file.parent.parts))))
        pairs = (folder.split("=", 1) for folder in folders)
        found.append({unquote(key): None if value in _NO_VALUE else unquote(value) for key, value in pairs})
    return found if all(keys.keys() == found[0].keys() for keys in found) else [{} for _ in files]


def literal_pattern(path: Path) -> str:
    """DuckDB takes every path as a glob."""
    return glob.escape(str(path))


def _not_found(source: str, path: Path) -> Error:
    from difflib import get_close_matches

    if "://" in source:
        return Error("the source is a URL; give a database with --db or sp.connect, and a table's name as the source")
    if path.is_dir():
        return Error(f"the folder {source} has no data files")
    siblings = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    close = get_close_matches(path.name, siblings, n=1)
    return Error(f"no file matches {source}" + (f"; did you mean {path.with_name(close[0])}?" if close else ""))
