"""Moves rows between a server and Arrow, a batch at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

import pyarrow as pa

from sqlprep.core.errors import Error
from sqlprep.core.expr import Expr, Ref, sql
from sqlprep.core.functions import cast
from sqlprep.core.relation import select
from sqlprep.core.types import TEXT
from sqlprep.engines.duckdb import embedded
from sqlprep.engines.table import Table
from sqlprep.sources.frames import flat_batches

BATCH_ROWS = 65_536


def spool() -> IO[bytes]:
    """A result waits on disk, so that it takes no memory and a half-read one does not block the connection."""
    return tempfile.TemporaryFile()


def spooled(schema: pa.Schema, parts: Iterable[pa.Table | pa.RecordBatch]) -> pa.RecordBatchReader:
    """Reads all parts now, so that any error comes before the first row is used."""
    file = spool()
    try:
        with pa.ipc.new_stream(file, schema) as writer:
            for part in parts:
                (part := part.cast(schema)).validate(full=True)  # a server may send bytes as text
                writer.write(part)
    except (pa.ArrowException, OverflowError) as error:
        raise Error(f"the result has a value that Arrow cannot hold ({error}); cast its column to text") from None
    file.seek(0)
    return pa.RecordBatchReader.from_batches(schema, _read_and_close(file))


def _read_and_close(file: IO[bytes]) -> Iterator[pa.RecordBatch]:
    with file:
        yield from pa.ipc.open_stream(file)


def scalar_batches(source: Table) -> pa.RecordBatchReader:
    """The rows with nested values as JSON, and other uncommon types as text."""
    others = [name for name, of in source.schema.items() if of.kind == "other"]
    if not others:
        return flat_batches(source)
    batches = source.batches()
    local = embedded().attach(batches)
    outputs: dict[str, Expr] = {name: Ref(name) for name in local.schema}
    for name in others:
        of = batches.schema.field(name).type
        outputs[name] = cast(sql("engines/values.as_json", Ref(name)) if pa.types.is_nested(of) else Ref(name), TEXT)
        if pa.types.is_binary(of) or pa.types.is_large_binary(of):
            outputs[name] = sql("engines/values.as_hex", Ref(name))
    schema = local.schema | dict.fromkeys(others, TEXT)
    return flat_batches(replace(local, relation=select(local.relation, outputs), schema=schema))
