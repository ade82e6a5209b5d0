"""Spark: a SparkSession, or Spark Connect by URL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sqlprep.core.dialects import dialect_named
from sqlprep.core.errors import EngineError
from sqlprep.core.expr import Name, Verbatim, Word
from sqlprep.core.relation import Relation
from sqlprep.core.types import Schema
from sqlprep.engines.base import Database
from sqlprep.engines.connecting import driver
from sqlprep.engines.table import Table
from sqlprep.sources.frames import arrow_schema, flat_batches, rows_of, schema_of_arrow

if TYPE_CHECKING:
    import pyarrow as pa


class Spark(Database):
    dialect = dialect_named("spark")

    def __init__(self, session: Any) -> None:
        self._session = session

    @classmethod
    def open(cls, url: str) -> "Spark":
        session = driver("pyspark.sql", "spark").SparkSession.builder.remote(url).create()
        session.conf.set("spark.sql.session.timeZone", "UTC")
        return cls(session)

    def execute(self, statement: str) -> None:
        with _plain_errors():
            self._session.sql(statement).collect()

    def describe(self, relation: Relation) -> Schema:
        types = driver("pyspark.sql.pandas.types", "spark")
        with _plain_errors():
            return schema_of_arrow(types.to_arrow_schema(self._session.sql(self.sql(relation)).schema, timezone="UTC"))

    def fetch(self, relation: Relation) -> list[tuple[Any, ...]]:
        return rows_of(self._arrow(relation))

    def batches(self, relation: Relation, schema: Schema) -> "pa.RecordBatchReader":
        table = self._arrow(relation)
        return table.cast(arrow_schema(schema, table.schema)).to_reader()

    def _arrow(self, relation: Relation) -> "pa.Table":
        with _plain_errors():
            return self._session.sql(self.sql(relation)).toArrow()

    def create(self, name: Name, relation: Relation, view: bool, replace: bool) -> None:
        self._create(name, self.sql(relation), view, replace)

    def store(self, name: Name, source: Table, replace: bool) -> None:
        upload = f"sqlprep_upload_{os.urandom(6).hex()}"
        with _plain_errors():
            rows = flat_batches(source).read_all()
            types = driver("pyspark.sql.pandas.types", "spark").from_arrow_schema(
                rows.schema, prefer_timestamp_ntz=True
            )
            self._session.createDataFrame(rows if len(rows) else [], types).createTempView(upload)
            try:
                self._create(name, self.sql(self.table(upload).relation), False, replace)
            finally:
                self._session.catalog.dropTempView(upload)

    def _create(self, name: Name, query: str, view: bool, replace: bool) -> None:
        with _plain_errors():
            if not replace and self._session.catalog.tableExists(self.text(name)):
                raise self.refuse_to_replace(name)
            if view:
                self._session.sql(self.statement("create", Verbatim(query), name, Word("VIEW"), replace))
                return
            draft = Name(*name.parts[:-1], f"sqlprep_draft_{os.urandom(6).hex()}")
            try:
                self._session.sql(self.statement("create", Verbatim(query), draft, Word("TABLE"), False))
                self._session.sql(self.statement("drop_table", name))
                self._session.sql(self.statement("rename", draft, name))
            finally:
                self._session.sql(self.statement("drop_table", draft))


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except driver("pyspark.errors", "spark").PySparkException as error:
        raise EngineError(str(error).strip().splitlines()[0]) from None
