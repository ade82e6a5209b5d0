"""Arrow, pandas, Polars and DuckDB relations, in and out."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import pyarrow as pa

from sqlprep.core.errors import Error
from sqlprep.core.expr import Ref, sql
from sqlprep.core.frame import check_names
from sqlprep.core.functions import cast
from sqlprep.core.relation import Source, columns_of, select
from sqlprep.core.types import DOUBLE, TEXT, Schema, Type, enum, of_duckdb
from sqlprep.engines.duckdb import embedded
from sqlprep.engines.table import Table


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise Error(f"this needs {name}; install it with pip") from None


def table_of_frame(data: Any) -> Table:
    package = type(data).__module__.partition(".")[0].lstrip("_")
    try:
        if package == "duckdb" and hasattr(data, "types"):
            declared = {name: of_duckdb(of) for name, of in zip(data.columns, data.types, strict=True)}
            return _staged(with_enums(embedded().attach(data.to_arrow_reader()), declared))
        if package == "pandas" and hasattr(data, "columns"):
            named_index = any(name is not None and name not in data.columns for name in data.index.names)
            data = pa.Table.from_pandas(data, preserve_index=named_index)
        elif package == "polars" and hasattr(type(data), "columns"):
            data = (data.collect() if hasattr(data, "collect") else data).to_arrow()
        elif isinstance(data, dict | pa.RecordBatch):
            data = pa.table(data)
        elif not isinstance(data, pa.Table) and hasattr(data, "__arrow_c_stream__"):  # it may be read only once
            reader = pa.RecordBatchReader.from_stream(data)
            check_names(reader.schema.names)
            return _staged(embedded().attach(reader))
    except (pa.ArrowException, ValueError, TypeError) as error:
        raise Error(f"cannot read the frame: {'; '.join(map(str, error.args))}") from None
    if not isinstance(data, pa.Table):
        raise Error(f"cannot read a {type(data).__name__}; give a path, a Table, or an Arrow, pandas or Polars frame")
    if not data.num_columns:
        raise Error("the frame has no columns")
    check_names(data.column_names)
    return with_enums(embedded().attach(data), _declared_enums(data))


def _staged(table: Table) -> Table:
    return replace(table, relation=table.database.stage(table.relation))


def _declared_enums(data: pa.Table) -> Schema:
    """Categoricals and enums come with narrow codes or are marked as ordered. Wide codes are mere compression."""
    enums = {}
    for name, column in zip(data.column_names, data.columns, strict=True):
        of = column.type
        if pa.types.is_dictionary(of) and (of.ordered or of.index_type.bit_width < 32):
            values = dict.fromkeys(value for chunk in column.chunks for value in chunk.dictionary.to_pylist())
            if all(isinstance(value, str) for value in values):
                enums[name] = enum(values)
    return enums


def with_enums(table: Table, declared: Schema) -> Table:
    """DuckDB reads Arrow's dictionaries as text, and hands its own UUIDs over as text."""
    enums = {name: of for name, of in declared.items() if of.kind == "enum" or of.name == "UUID"}
    if not enums:
        return table
    outputs = columns_of(table.relation) | {
        name: sql("dialect/text.as_enum", Ref(name), of.values)
        if of.values
        else sql("dialect/reading.as_uuid", Ref(name))
        for name, of in enums.items()
    }
    return replace(table, relation=select(table.relation, outputs, "declared_enums"), schema=table.schema | enums)


def to_pandas(data: pa.Table) -> Any:
    pandas = library("pandas")
    frame = data.to_pandas()
    for name, column in zip(data.column_names, data.columns, strict=True):
        if pa.types.is_integer(column.type) and column.null_count:  # floats would lose long integers' digits
            nullable = pandas.api.types.pandas_dtype(str(column.type).replace("uint", "UInt").replace("int", "Int"))
            frame[name] = column.to_pandas(types_mapper={column.type: nullable}.get).array
    return frame


def rows_of(data: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in data.columns), strict=True))


def schema_of_arrow(schema: pa.Schema) -> Schema:
    return embedded().attach(schema.empty_table()).schema


def arrow_schema(schema: Schema, found: pa.Schema | None = None) -> pa.Schema:
    """The Arrow types that DuckDB would give, so that every engine's result has the same. Enums are text."""

    def stored(of: Type) -> Type:
        return DOUBLE if of.name == "NUMERIC" else TEXT if of.kind == "other" else of

    nulls = {name: cast(None, stored(of)) for name, of in schema.items()}
    wanted = embedded().arrow(select(Source(sql("dialect/reading.no_rows"), ()), nulls), schema).schema
    others = [name for name, of in schema.items() if of.kind == "other" and found is not None]
    return pa.schema([found.field(field.name) if found and field.name in others else field for field in wanted])


def flat_batches(table: Table) -> pa.RecordBatchReader:
    """The rows with enums as plain text, which every engine can load."""
    reader = table.batches()
    plain = [field.with_type(pa.string()) if pa.types.is_dictionary(field.type) else field for field in reader.schema]
    return reader.cast(pa.schema(plain))
