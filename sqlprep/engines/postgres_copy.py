"""Arrow to and from the CSV of PostgreSQL's COPY."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
from pyarrow import csv

from sqlprep.core.types import Schema
from sqlprep.engines.transfer import spool, spooled
from sqlprep.sources.frames import arrow_schema

_BLOCK_BYTES = 16 << 20


def read(copy: Any, schema: Schema) -> pa.RecordBatchReader:
    as_text = arrow_schema(schema)
    blobs = [name for name, of in schema.items() if of.name == "BLOB"]
    wanted = pa.schema([field.with_type(pa.binary()) if field.name in blobs else field for field in as_text])
    with spool() as file:
        longest = max(map(file.write, copy), default=0)  # each piece is one row, which a block must hold
        file.seek(0)
        return spooled(wanted, _parsed(file, as_text, blobs, max(_BLOCK_BYTES, longest + 1)) if longest else [])


def _parsed(file: IO[bytes], schema: pa.Schema, blobs: list[str], block: int) -> Iterator[pa.RecordBatch]:
    values = csv.ConvertOptions(
        column_types=schema,
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
        true_values=["t"],
        false_values=["f"],
    )
    lines = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
    for batch in csv.open_csv(file, csv.ReadOptions(column_names=schema.names, block_size=block), lines, values):
        for name in blobs:
            texts = batch[name].to_pylist()
            decoded = pa.array([None if text is None else bytes.fromhex(text[2:]) for text in texts], pa.binary())
            batch = batch.set_column(schema.get_field_index(name), name, decoded)
        yield batch


def write(copy: Any, batches: pa.RecordBatchReader) -> None:
    for batch in batches:
        csv.write_csv(batch, sink := pa.BufferOutputStream(), csv.WriteOptions(include_header=False))
        copy.write(memoryview(sink.getvalue()).cast("B"))
