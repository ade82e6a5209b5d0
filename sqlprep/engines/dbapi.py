"""Any other database, through the user's own DB-API connection."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sqlprep.core.dialects import Dialect
from sqlprep.core.errors import EngineError, Error
from sqlprep.core.expr import Expr, Lit, Name, Verbatim, Word, sql
from sqlprep.core.functions import cast
from sqlprep.core.relation import Query, Relation, Source
from sqlprep.core.types import DOUBLE, TEXT, Schema, Type, enum
from sqlprep.engines.base import Database, Rows
from sqlprep.engines.interrupting import interruptible
from sqlprep.engines.native_types import of_description
from sqlprep.engines.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

MOST_LOADED_VALUES = 1_000_000
_INSERT_BYTES = 200_000  # below every warehouse's limit on a statement


class DbApi(Database):
    """It never commits, rolls back or closes what the user began."""

    def __init__(self, connection: Any, dialect: Dialect) -> None:
        self._connection, self.dialect = connection, dialect
        self._lock = threading.RLock()

    @contextmanager
    def _cursor(self, writes: bool = False) -> Iterator[Any]:
        with self._lock, _plain_errors(), closing(self._connection.cursor()) as cursor:
            if self.dialect.name != "postgres":
                yield cursor
                return
            # There a failed statement would spoil the user's transaction.
            nested = not getattr(self._connection, "autocommit", False) or self._is_in_transaction(cursor)
            cursor.execute(self.statement("begin", nested))
            try:
                if not writes:
                    cursor.execute(self.statement("settings", None))
                yield cursor
            except BaseException:
                with suppress(Exception):  # the connection may be gone
                    cursor.execute(self.statement("rollback", nested))
                raise
            cursor.execute(self.statement("commit" if writes else "rollback", nested))

    def _is_in_transaction(self, cursor: Any) -> bool:
        starts = set()
        for _ in range(2):
            cursor.execute(self.statement("transaction_id"))
            starts.add(_values(cursor.fetchone()))
        return len(starts) == 1

    def _execute(self, cursor: Any, text: str) -> None:
        if type(cursor).__module__.startswith("google.cloud.bigquery"):  # it halves %% even without parameters
            text = text.replace("%", "%%")
        cancel = getattr(cursor, "cancel", None) or getattr(self._connection, "cancel", None)
        if cancel is None:  # the driver sees to Ctrl-C itself, or has no way to
            cursor.execute(text)
        else:
            interruptible(lambda: cursor.execute(text), cancel)

    def execute(self, statement: str) -> None:
        with self._cursor(writes=True) as cursor:
            self._execute(cursor, statement)
            if cursor.description:  # Trino works only as far as its result is read
                cursor.fetchall()

    def describe(self, relation: Relation) -> Schema:
        with self._cursor() as cursor:
            self._execute(cursor, self.sql(relation))
            cursor.fetchall()
            columns = list(cursor.description)
        return {column[0]: self._type_of(column) for column in columns}

    def _type_of(self, column: Any) -> Type:
        of = of_description(column, self.dialect)
        if self.dialect.name != "postgres" or of.name != "OTHER":
            return of
        labels = self.fetch(Query("labels", (), sql("dialect/statements.enum_labels", column[1])))
        return enum(label for (label,) in labels) if labels else of

    def tables(self, near: Name) -> Rows:
        if "spark" not in self.dialect.folders:
            return super().tables(near)
        schema = Name(*near.parts[:-1]) if len(near.parts) > 1 else None
        return [row[:2] for row in self.fetch(Query("tables", (), sql("dialect/statements.tables", schema)))]

    def exists(self, name: Name) -> bool:
        if self.dialect.name != "redshift":
            return super().exists(name)
        wanted = (self._current_schema()[-1], *name.parts)[-2:]  # it has no savepoint to recover from a failed look
        return wanted in self.tables(name)

    def fetch(self, relation: Relation) -> Rows:
        with self._cursor() as cursor:
            self._execute(cursor, self.sql(relation))
            return list(map(_values, cursor.fetchall()))

    def batches(self, relation: Relation, schema: Schema) -> "pa.RecordBatchReader":
        import pyarrow as pa

        from sqlprep.engines.transfer import BATCH_ROWS, spooled
        from sqlprep.sources.frames import arrow_schema

        wanted = arrow_schema(schema)

        def parts(cursor: Any) -> Iterator[pa.RecordBatch]:
            while rows := cursor.fetchmany(BATCH_ROWS):
                columns = zip(zip(*map(_values, rows), strict=True), schema.values(), wanted.types, strict=True)
                arrays = [pa.array([_as(of, value) for value in values], type) for values, of, type in columns]
                yield pa.record_batch(arrays, schema=wanted)

        with self._cursor() as cursor:
            self._execute(cursor, self.sql(relation))
            return spooled(wanted, parts(cursor))

    def create(self, name: Name, relation: Relation, view: bool, replace: bool) -> None:
        self.check_free(name, replace)
        query, kind = Verbatim(self.sql(relation)), Word("VIEW" if view else "TABLE")
        if self.dialect.name == "postgres":
            with self._cursor(writes=True) as cursor:
                if replace:
                    self._execute(cursor, self.statement("drop", name, kind))
                cursor.execute(self.statement("current_settings"))
                theirs = _values(cursor.fetchone())
                cursor.execute(self.statement("settings", None))
                self._execute(cursor, self.statement("create", query, name, kind, False))
                cursor.execute(self.statement("settings", theirs))
        elif self.dialect.name == "redshift" and replace and not view and self.exists(name):
            self._replace_by_renaming(name, query)
        else:
            self.execute(self.statement("create", query, name, kind, replace and self.exists(name)))

    def _replace_by_renaming(self, name: Name, query: Verbatim) -> None:
        """Redshift has no CREATE OR REPLACE TABLE. A draft that has outlived the old table is never dropped."""
        draft = Name(*name.parts[:-1], f"{name.parts[-1][:100]}_new_{os.urandom(4).hex()}")
        self.execute(self.statement("create", query, draft, Word("TABLE"), False))
        try:
            self.execute(self.statement("drop_table", name))
        except Error:
            with suppress(Error):
                self.execute(self.statement("drop_table", draft))
            raise
        self.execute(self.statement("rename", draft, Name(name.parts[-1])))

    def store(self, name: Name, source: Table, replace: bool) -> None:
        from sqlprep.engines.transfer import scalar_batches
        from sqlprep.sources.frames import rows_of

        if source.count() * len(source.schema) > MOST_LOADED_VALUES:
            raise Error(
                f"a DB-API connection loads at most {MOST_LOADED_VALUES:,} values; use the database's bulk loader"
            )
        types = [
            TEXT if of.kind == "other" else DOUBLE if of.name == "NUMERIC" else of for of in source.schema.values()
        ]
        columns = [(Name(column), cast(None, of)) for column, of in zip(source.schema, types, strict=True)]
        empty = Query("no_rows", source.schema, sql("engines/statements.no_rows", columns))
        with self.draft_of(name) as draft:
            self.create(draft, empty, False, False)
            waiting: list[Verbatim] = []
            size = 0
            for row in rows_of(scalar_batches(source).read_all()):
                values = [_literal(value, of) for value, of in zip(row, types, strict=True)]
                waiting.append(Verbatim(", ".join(map(self.text, values))))
                if (size := size + len(waiting[-1].text.encode())) > _INSERT_BYTES:
                    self.execute(self.statement("insert", draft, waiting))
                    waiting, size = [], 0
            if waiting:
                self.execute(self.statement("insert", draft, waiting))
            self.create(name, Source(draft, source.schema), False, replace)


def _literal(value: Any, of: Type) -> Expr:
    return cast("NaN" if value != value else Lit(value), of)


def _values(row: Any) -> tuple[Any, ...]:
    return tuple(row.values() if isinstance(row, dict) else row)


def _as(of: Type, value: Any) -> Any:
    """Drivers differ in the Python type that they give a value."""
    if value is None:
        return None
    if of.kind == "other":
        return json.dumps(value, default=str) if isinstance(value, list | dict | tuple) else str(value)
    convert: Any = {"float": float, "integer": int, "boolean": bool, "decimal": Decimal}.get(of.kind)
    return convert(value) if convert else value


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as error:  # drivers share no base class
        fields = (
            error.args[0] if error.args and isinstance(error.args[0], dict) else {}
        )  # as pg8000 and Redshift's give
        reason = str(fields.get("M") or error).strip().split("\nLINE ")[0]
        raise EngineError(" ".join(reason.split())[:500] or type(error).__name__) from None
