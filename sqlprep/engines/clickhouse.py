"""ClickHouse in process, through chdb."""

import os
import tempfile
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlprep.core.dialects import dialect_named
from sqlprep.core.errors import EngineError, Error
from sqlprep.core.expr import Name, Verbatim, Word
from sqlprep.core.relation import Relation
from sqlprep.core.types import Schema
from sqlprep.engines.base import Database
from sqlprep.engines.connecting import driver
from sqlprep.engines.table import Table
from sqlprep.sources.frames import arrow_schema, flat_batches, rows_of, schema_of_arrow

if TYPE_CHECKING:
    import pyarrow as pa


class Chdb(Database):
    dialect = dialect_named("clickhouse")

    def __init__(self, session: Any) -> None:
        self._session = session
        self._lock = threading.RLock()

    @classmethod
    def open(cls, url: str) -> "Chdb":
        database = cls(driver("chdb.session", "chdb").Session(url.removeprefix("chdb://") or None))
        database._run(database.statement("settings"))
        return database

    def close(self) -> None:
        self._session.close()

    def _run(self, text: str, form: str = "CSV") -> bytes:
        with self._lock:
            try:
                return self._session.query(text, form).bytes()
            except RuntimeError as error:
                raise EngineError(str(error).strip().split("DB::Exception: ")[-1][:400]) from None

    def _arrow(self, relation: Relation) -> "pa.Table":
        import pyarrow as pa

        return pa.ipc.open_stream(self._run(self.sql(relation), "ArrowStream")).read_all()

    def execute(self, statement: str) -> None:
        self._run(statement)

    def describe(self, relation: Relation) -> Schema:
        return schema_of_arrow(self._arrow(relation).schema)

    def fetch(self, relation: Relation) -> list[tuple[Any, ...]]:
        return rows_of(self._arrow(relation))

    def batches(self, relation: Relation, schema: Schema) -> "pa.RecordBatchReader":
        table = self._arrow(relation)
        return table.cast(arrow_schema(schema, table.schema)).to_reader()

    def create(self, name: Name, relation: Relation, view: bool, replace: bool) -> None:
        self._create(name, self.sql(relation), view, replace)

    def store(self, name: Name, source: Table, replace: bool) -> None:
        from pyarrow import parquet

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{os.urandom(6).hex()}.parquet")
            parquet.write_table(flat_batches(source).read_all(), path)
            self._create(name, self.statement("read_parquet", str(path)), False, replace)

    def _create(self, name: Name, query: str, view: bool, replace: bool) -> None:
        try:
            self._run(self.statement("create", Verbatim(query), name, Word("VIEW" if view else "TABLE"), replace))
        except Error as error:
            raise (self.refuse_to_replace(name) if "TABLE_ALREADY_EXISTS" in str(error) else error) from None
