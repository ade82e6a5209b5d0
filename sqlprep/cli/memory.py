"""Keeps a command's memory small while it writes a file."""

import os

from sqlprep.compile.compiler import relations_under
from sqlprep.core.errors import EngineError
from sqlprep.core.relation import Relation, Select, Source
from sqlprep.engines.duckdb import DuckDB
from sqlprep.engines.table import Table

MEGABYTES_PER_CORE = 500
WIDEST = 200  # columns; a wider row group needs more


def write_in_little_memory(table: Table, path: str) -> None:
    """To keep the rows' order, DuckDB queues finished rows up to a share of its memory limit, which can be gigabytes.

    The limit holds for the whole process, so only a command, which runs one job, may lower it.
    """
    database = table.database
    streams = len(table.schema) <= WIDEST and all(map(_streams, relations_under(table.relation)))
    if not (isinstance(database, DuckDB) and streams) or os.environ.get("SQLPREP_MEMORY_LIMIT"):
        return table.write(path)
    database.execute(database.statement("memory_limit", f"{MEGABYTES_PER_CORE * max(os.cpu_count() or 1, 2)}MB"))
    try:
        return table.write(path)
    except EngineError as error:
        if "memory" not in str(error).lower() and "allocate" not in str(error):
            raise
    finally:
        database.execute(database.statement("memory_limit", None))
    return table.write(path)  # very long texts do need more


def _streams(relation: Relation) -> bool:
    if isinstance(relation, Select):
        return not relation.joins and not relation.order_by and relation.group_by is None
    return isinstance(relation, Source) and relation.keeps is None
