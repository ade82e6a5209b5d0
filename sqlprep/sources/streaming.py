"""Keeps memory small while rows stream from files to a file.

To keep the rows' order, DuckDB queues finished rows up to a share of its memory limit, which can be gigabytes. The
limit holds for a whole database, so such writes get one of their own.
"""

import os
from functools import cache

from sqlprep.compile.compiler import relations_under
from sqlprep.core.expr import Call
from sqlprep.core.relation import Relation, Select, Source
from sqlprep.engines.duckdb import DuckDB, embedded

MEGABYTES_PER_CORE = 500
WIDEST = 200  # columns; a wider row group needs more


def only_streams(database: DuckDB, rows: Relation) -> bool:
    if database is not embedded() or len(rows.names) > WIDEST or os.environ.get("SQLPREP_MEMORY_LIMIT"):
        return False
    return all(map(_streams, relations_under(rows)))


@cache
def small_database() -> DuckDB:
    return DuckDB.open(memory_limit=f"{MEGABYTES_PER_CORE * max(os.cpu_count() or 1, 2)}MB")


def _streams(relation: Relation) -> bool:
    if isinstance(relation, Select):
        return not relation.joins and not relation.order_by and relation.group_by is None
    return isinstance(relation, Source) and isinstance(relation.table, Call) and relation.keeps is None  # a file reader
