"""PostgreSQL, through psycopg."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sqlprep.core.dialects import dialect_named
from sqlprep.core.errors import EngineError
from sqlprep.core.expr import Name, Verbatim, Word, sql
from sqlprep.core.functions import cast
from sqlprep.core.relation import Relation
from sqlprep.core.types import TEXT, Schema, Type, enum
from sqlprep.engines.base import Database
from sqlprep.engines.connecting import driver
from sqlprep.engines.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

psycopg = driver("psycopg", "postgres")

_TYPES = {"int2": "SMALLINT", "int4": "INTEGER", "int8": "BIGINT", "float4": "FLOAT", "float8": "DOUBLE"} | {
    **dict.fromkeys(["text", "varchar", "bpchar", "name"], "VARCHAR"),
    "bool": "BOOLEAN",
    "timestamptz": "TIMESTAMP WITH TIME ZONE",
}


class Postgres(Database):
    dialect = dialect_named("postgres")

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._lock = threading.RLock()

    @classmethod
    def open(cls, url: str) -> "Postgres":
        with _plain_errors():
            database = cls(psycopg.connect(url, autocommit=True, prepare_threshold=None))
            database._connection.execute(database.statement("settings"))
            return database

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        with self._lock, _plain_errors(), self._connection.cursor() as cursor:
            yield cursor

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self._cursor() as cursor, self._connection.transaction():
            cursor.execute(self.statement("read_only_snapshot"))
            yield

    def execute(self, statement: str) -> None:
        with self._cursor() as cursor:
            cursor.execute(statement)

    def describe(self, relation: Relation) -> Schema:
        with self._cursor() as cursor:
            columns = cursor.execute(self.sql(relation)).description
            return {column.name: self._type_of(column, cursor) for column in columns}

    def _type_of(self, column: Any, cursor: Any) -> Type:
        info = self._connection.adapters.types.get(column.type_code)
        if info is None:
            labels = cursor.execute(self.statement("enum_labels", column.type_code)).fetchall()
            return enum(label for (label,) in labels) if labels else Type("OTHER")
        if info.oid != column.type_code:
            return Type("ARRAY")
        if info.name == "numeric" and column.precision and 0 <= column.scale <= column.precision <= 38:
            return Type(f"DECIMAL({column.precision},{column.scale})")
        return Type(_TYPES.get(info.name, info.name.upper()))

    def fetch(self, relation: Relation) -> list[tuple[Any, ...]]:
        with self._cursor() as cursor:
            return cursor.execute(self.sql(relation)).fetchall()

    def batches(self, relation: Relation, schema: Schema) -> "pa.RecordBatchReader":
        import pyarrow as pa
        from pyarrow import csv

        from sqlprep.sources.frames import arrow_schema

        wanted = arrow_schema(schema)
        spool = tempfile.TemporaryFile()  # noqa: SIM115 (the reader owns it)
        with self._cursor() as cursor, cursor.copy(self.statement("copy_out", Verbatim(self.sql(relation)))) as copy:
            spool.writelines(copy)
        if not spool.tell():
            return pa.RecordBatchReader.from_batches(wanted, [])
        spool.seek(0)
        values = csv.ConvertOptions(
            column_types=wanted,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        )
        lines = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
        return csv.open_csv(spool, csv.ReadOptions(column_names=wanted.names, block_size=16 << 20), lines, values)

    def create(self, name: Name, relation: Relation, view: bool, replace: bool) -> None:
        kind = Word("VIEW" if view else "TABLE")
        with self._making(name, kind, replace) as cursor:
            cursor.execute(self.statement("create", Verbatim(self.sql(relation)), name, kind, False))

    def store(self, name: Name, source: Table, replace: bool) -> None:
        from pyarrow import csv

        from sqlprep.sources.frames import flat_batches

        stored = {column: TEXT if of.kind == "other" else of for column, of in source.schema.items()}
        columns = [(Name(column), cast(None, of)) for column, of in stored.items()]
        batches = flat_batches(source)
        with self._making(name, Word("TABLE"), replace) as cursor:
            empty = Verbatim(self.text(sql("engines/statements.no_rows", columns)))
            cursor.execute(self.statement("create", empty, name, Word("TABLE"), False))
            with cursor.copy(self.statement("copy_in", name)) as copy:
                for batch in batches:
                    csv.write_csv(batch, sink := _buffer(), csv.WriteOptions(include_header=False))
                    copy.write(sink.getvalue().to_pybytes())

    @contextmanager
    def _making(self, name: Name, kind: Word, replace: bool) -> Iterator[Any]:
        with self._cursor() as cursor, self._connection.transaction():
            if replace:
                cursor.execute(self.statement("drop", name, kind))
            try:
                yield cursor
            except psycopg.errors.DuplicateTable:
                raise self.refuse_to_replace(name) from None


def _buffer() -> Any:
    import pyarrow as pa

    return pa.BufferOutputStream()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise EngineError(error.diag.message_primary or str(error).strip()) from None
