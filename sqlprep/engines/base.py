"""What every database can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from sqlprep.compile.compiler import compile_query, compile_text
from sqlprep.compile.quoting import table_parts
from sqlprep.core.dialects import Dialect
from sqlprep.core.errors import Error, at
from sqlprep.core.expr import Expr, Name, Verbatim, sql
from sqlprep.core.relation import Query, Relation, Source
from sqlprep.core.requests import Opened
from sqlprep.core.types import Schema
from sqlprep.engines.table import Table

if TYPE_CHECKING:
    import pyarrow as pa


class Database(ABC):
    """A connection. Get one from `sp.connect`."""

    dialect: Dialect

    def table(self, name: str) -> Table:
        """A table or view: `table` or `schema.table`, with double quotes around a part that needs them."""
        with at(f"table {name}"):
            return self.table_over(self.name_of(name))

    def query(self, text: str) -> Table:
        """The rows of a SELECT, in this database's own SQL."""
        return self.table_over(Verbatim(f"(\n{text.strip().rstrip(';')}\n)"), costly=True)

    def load(self, name: str, data: Any, replace: bool = False) -> Table:
        """Copy a file, frame or Table into a new table."""
        from sqlprep.sources.opening import as_table

        source = as_table(data)
        if source.database is self:
            return source.create(name, replace=replace)
        self.store(self.name_of(name), source, replace)
        return self.table(name).declaring(source.schema)

    def close(self) -> None:  # noqa: B027
        """Release the connection, if sqlprep opened it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{self.dialect.name} database>"

    def open_other(self, source: str) -> Opened:
        """The second table of a join or union."""
        from sqlprep.sources.other_tables import open_other

        return open_other(source, self)

    def name_of(self, name: str) -> Name:
        return Name(*table_parts(name, self.dialect))

    def same_table(self, table: Expr, name: Name) -> bool:
        """Whether the two names mean one table, once the current schema fills in what they leave out."""
        if not isinstance(table, Name) or table.parts[-1].lower() != name.parts[-1].lower():
            return False
        current = self.fetch(Query("current_schema", (), sql("dialect/statements.current_schema")))[0]
        one, other = ([str(part).lower() for part in (*current[: 3 - len(n.parts)], *n.parts)] for n in (table, name))
        return one == other

    def table_over(self, table: Expr, costly: bool = False, **source: Any) -> Table:
        schema = self.describe(
            Query("description", (), sql("engines/statements.everything", Source(table, (), **source)))
        )
        return Table(self, Source(table, schema, **source), schema, costly=costly)

    def sql(self, relation: Relation) -> str:
        return compile_query(relation, self.dialect)

    def text(self, expr: Expr) -> str:
        return compile_text(expr, self.dialect)

    def statement(self, macro: str, *arguments: Any) -> str:
        return self.text(sql(f"dialect/statements.{macro}", *arguments))

    def refuse_to_replace(self, name: Name) -> Error:
        return Error(
            f"{'.'.join(name.parts)} exists already; choose another name, or replace it with --replace or replace=True"
        )

    def stage(self, relation: Relation) -> Relation:
        """A relation with the same rows that is cheap to scan again."""
        return relation

    def arrow(self, relation: Relation, schema: Schema) -> "pa.Table":
        return self.batches(relation, schema).read_all()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Queries inside see one state of the data, where the engine can promise that."""
        yield

    @abstractmethod
    def execute(self, statement: str) -> None:
        """Run a statement in this database's own SQL."""

    @abstractmethod
    def describe(self, relation: Relation) -> Schema: ...

    @abstractmethod
    def fetch(self, relation: Relation) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def batches(self, relation: Relation, schema: Schema) -> "pa.RecordBatchReader": ...

    @abstractmethod
    def create(self, name: Name, relation: Relation, view: bool, replace: bool) -> None:
        """The table or view appears whole or not at all."""

    @abstractmethod
    def store(self, name: Name, source: Table, replace: bool) -> None:
        """Like `create`, from another database's table."""
