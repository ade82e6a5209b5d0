"""Spark: a SparkSession, or Spark Connect by URL."""

import atexit
import os
import re
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from sqlprep.core.dialects import dialect_named
from sqlprep.core.errors import EngineError, Error, at
from sqlprep.core.expr import Name, Verbatim, Word
from sqlprep.core.files import PathLike
from sqlprep.core.relation import Relation, Source
from sqlprep.core.types import Schema
from sqlprep.engines.base import Database, Rows
from sqlprep.engines.connecting import driver
from sqlprep.engines.interrupting import interruptible
from sqlprep.engines.table import Table
from sqlprep.engines.transfer import spooled
from sqlprep.engines.urls import connected
from sqlprep.sources.frames import arrow_schema, flat_batches, rows_of, schema_of_arrow

T = TypeVar("T")

# Without ANSI mode a failed cast or an overflow would give NULL or wrap around, where other engines stop.
SETTINGS = {"spark.sql.session.timeZone": "UTC", "spark.sql.ansi.enabled": "true"}
CONCURRENT_SCANS = 4
_CONNECT_SECONDS = 5
_borrowed: "weakref.WeakValueDictionary[int, Spark]" = weakref.WeakValueDictionary()


class Held:
    """Lives as long as its temporary view is needed."""


class Spark(Database):
    dialect = dialect_named("spark")

    def __init__(self, session: Any, borrowed: bool = False) -> None:
        self._session, self._borrowed = session, borrowed
        self._lock = threading.RLock()
        self._unused: list[str] = []
        self._is_set = not borrowed

    @classmethod
    def open(cls, url: str) -> "Spark":
        with warnings.catch_warnings():  # about pandas, which sqlprep does not use
            warnings.simplefilter("ignore", FutureWarning)
            driver("pyspark.sql.connect.session", "spark")
        return cls(connected("Spark", url, partial(_remote_session, url)))

    @classmethod
    def borrow(cls, session: Any) -> "Spark":
        """One per session, so that its DataFrames count as tables of the same database."""
        return _borrowed.setdefault(id(session), cls(session, borrowed=True))

    def close(self) -> None:
        if self._borrowed:
            self._release_views()
        else:
            atexit.unregister(self._session.stop)
            self._session.stop()

    def table(self, name: str) -> Table:
        """A table or view, or Parquet files if the name is a path."""
        is_path = ("/" in name and not set(name) & set('"`')) or name.endswith(".parquet")
        return self.read(name) if is_path else super().table(name)

    def read(self, path: PathLike) -> Table:
        """Parquet that the cluster reads in place: a file, folder or glob, on any file system that it knows."""
        local = Path(path).expanduser()
        files = (local.absolute(),) if "://" not in str(path) and local.exists() else ()
        with at(re.sub(r"//[^/]*@", "//", str(path))):
            return replace(self.table_over(Name("parquet", str(files[0] if files else path))), files=files)

    def attach(self, frame: Any) -> Table:
        """A table over one of this session's DataFrames."""
        name, held = self._view(lambda: frame)
        return self.table_over(name, keeps=held)

    def dataframe(self, table: Table) -> Any:
        text = table.sql()
        frame = self._call(lambda: self._session.sql(text))
        vars(frame)["_sqlprep_table"] = table  # Spark Connect looks the views up anew for each action
        return frame

    def stage(self, relation: Relation) -> Relation:
        text = self.sql(relation)
        name, held = self._view(lambda: self._session.sql(text))
        self.execute(self.statement("cache", name))
        return Source(name, relation.names, keeps=(held, relation))

    def _view(self, make: Callable[[], Any]) -> tuple[Name, Held]:
        name, held = f"sqlprep_view_{os.urandom(6).hex()}", Held()
        self._call(lambda: make().createTempView(name))
        weakref.finalize(held, self._unused.append, name)  # no query may run inside the garbage collector
        return Name(name), held

    def _release_views(self) -> None:
        while self._unused:
            self._session.catalog.dropTempView(self._unused.pop())  # and with it, what is cached

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Spark promises no snapshot. This holds our settings, and then gives a borrowed session its own back."""
        with self._lock, _plain_errors():
            if self._is_set:
                yield
                return
            conf = self._session.conf
            theirs = {key: value for key, ours in SETTINGS.items() if (value := conf.get(key)) != ours}
            try:
                self._is_set = True
                for key in theirs:
                    conf.set(key, SETTINGS[key])
                yield
            finally:
                self._is_set = False
                for key, value in theirs.items():
                    conf.set(key, value)

    def _call(self, work: Callable[[], T]) -> T:
        return self._call_each([work])[0]

    def _call_each(self, works: Sequence[Callable[[], T]]) -> list[T]:
        """Side by side, under a tag by which Ctrl-C cancels them and none of the user's other jobs."""
        tag = f"sqlprep_{os.urandom(6).hex()}"

        def tagged(work: Callable[[], T]) -> T:
            self._session.addTag(tag)
            try:
                return work()
            finally:
                self._session.removeTag(tag)

        def all_works() -> list[T]:
            return list(pool.map(tagged, works))

        with self.snapshot():
            self._release_views()
            pool = ThreadPoolExecutor(CONCURRENT_SCANS)
            try:
                return interruptible(all_works, lambda: self._session.interruptTag(tag))
            finally:
                pool.shutdown(wait=False, cancel_futures=True)

    def execute(self, statement: str) -> None:
        self._call(lambda: self._session.sql(statement).collect())

    def describe(self, relation: Relation) -> Schema:
        return schema_of_arrow(self._arrow_schema(self.sql(relation)))

    def _arrow_schema(self, text: str) -> pa.Schema:
        types = driver("pyspark.sql.pandas.types", "spark")
        return self._call(lambda: types.to_arrow_schema(self._session.sql(text).schema, timezone="UTC"))

    def tables(self, near: Name) -> Rows:
        text = self.statement("tables", Name(*near.parts[:-1]) if len(near.parts) > 1 else None)
        here = self._current_schema()[-1]
        return [(row[0] or here, row[1]) for row in self._rows(text)]

    def exists(self, name: Name) -> bool:
        text = self.text(name)
        return self._call(lambda: self._session.catalog.tableExists(text))

    def _rows(self, text: str) -> Rows:
        return self._call(partial(self._collect, text))

    def _collect(self, text: str) -> Rows:
        return rows_of(self._session.sql(text).toArrow())

    def fetch(self, relation: Relation) -> Rows:
        return self._rows(self.sql(relation))

    def fetch_each(self, relations: Sequence[Relation]) -> Iterator[Rows]:
        """One query's planning and last small stages overlap with another's scan."""
        yield from self._call_each([partial(self._collect, self.sql(relation)) for relation in relations])

    def batches(self, relation: Relation, schema: Schema) -> pa.RecordBatchReader:
        text = self.sql(relation)
        has_others = any(of.kind == "other" for of in schema.values())
        wanted = arrow_schema(schema, self._arrow_schema(text) if has_others else None)
        return self._call(lambda: spooled(wanted, _parts(self._session.sql(text))))

    def create(self, name: Name, relation: Relation, view: bool, replace: bool) -> None:
        self.check_free(name, replace)
        query, exists, text = Verbatim(self.sql(relation)), replace and self.exists(name), self.text(name)
        if view:
            self.execute(self.statement("create", query, name, Word("VIEW"), replace))
            return
        if exists and self._call(lambda: self._session.catalog.getTable(text).tableType) in ("VIEW", "TEMPORARY"):
            raise Error(f"{'.'.join(name.parts)} is a view, which a table cannot replace; drop it first")
        with self.draft_of(name) as draft:
            self.execute(self.statement("create", query, draft, Word("TABLE"), False))
            if exists:
                self._swap(draft, name)
            else:
                self.execute(self.statement("rename", draft, name))

    def _swap(self, draft: Name, name: Name) -> None:
        """The old table is only set aside until the new one has its name."""
        old = Name(*name.parts[:-1], f"{name.parts[-1]}_before_{os.urandom(4).hex()}")
        try:
            self.execute(self.statement("rename", name, old))
            self.execute(self.statement("rename", draft, name))
        except BaseException as error:
            with suppress(Error):
                if not self.exists(old):
                    raise error from None
            try:
                self.execute(self.statement("rename", old, name))
            except Error:
                raise Error(f"the table was not replaced; look for its old rows in {'.'.join(old.parts)}") from error
            raise
        self.execute(self.statement("drop_table", old))

    def store(self, name: Name, source: Table, replace: bool) -> None:
        rows = flat_batches(source).read_all()
        rows = rows.cast(pa.schema([field.with_type(_signed(field.type)) for field in rows.schema]))
        types = driver("pyspark.sql.pandas.types", "spark")

        def frame() -> Any:
            schema = types.from_arrow_schema(rows.schema, prefer_timestamp_ntz=True)
            return self._session.createDataFrame(rows if len(rows) else [], schema)

        view, held = self._view(frame)
        self.create(name, Source(view, rows.column_names, keeps=held), False, replace)


def _signed(of: pa.DataType) -> pa.DataType:
    wider = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20)}
    return wider.get(of, of)


def _parts(frame: Any) -> Iterator[pa.Table]:
    """Spark Connect sends a result in pieces. A classic session has only the whole."""
    if ".connect." not in type(frame).__module__:
        yield frame.toArrow()
        return
    client = frame.sparkSession.client
    parts = client.to_table_as_iterator(frame._plan.to_proto(client), {})
    yield from (part for part in parts if isinstance(part, pa.Table))


def _remote_session(url: str) -> Any:
    """Left to itself, the client would try an unreachable server for ten minutes."""
    import grpc
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.client.retries import DefaultPolicy
    from pyspark.sql.connect.session import SparkSession

    address = DefaultChannelBuilder(url)
    with address.toChannel() as channel:
        try:
            grpc.channel_ready_future(channel).result(_CONNECT_SECONDS)
        except grpc.FutureTimeoutError:
            raise Error(f"no Spark Connect server answers at {address.endpoint}") from None
    session = SparkSession(address)
    atexit.register(session.stop)  # left to the interpreter's last moments, closing its channel can hang
    session.client.set_retry_policies([DefaultPolicy(max_retries=4)])
    for key, value in SETTINGS.items():
        session.conf.set(key, value)
    return session


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("pyspark", "py4j", "grpc")):
            raise
        lines = [line.strip() for line in str(error).strip().splitlines()] or [type(error).__name__]
        if re.search("RETRIES_EXCEEDED|UNAVAILABLE|NO_ACTIVE_SESSION", " ".join(lines[:3])):
            raise EngineError("the connection to Spark is lost; connect again") from None
        reason = next((line for line in lines[:3] if not line.startswith("An error occurred while")), lines[0])
        raise EngineError(reason.split(" SQLSTATE: ")[0][:500]) from None
