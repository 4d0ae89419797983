"""Writing a filled table anew, where its file cannot be copied with the new cells set into it."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import read_schema

from geovw.corpus import values
from geovw.errors import GeovwError
from geovw.model.fill.additions import Additions, is_binary
from geovw.model.outputs import WRITERS

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")

Metadata = dict[bytes, bytes]


def parquet_metadata(source: Path) -> Metadata:
    """What pandas and GeoParquet say about the columns."""
    metadata = read_schema(source).metadata or {}
    for name, column in json.loads(metadata.get(b"geo", b"{}")).get("columns", {}).items():
        if isinstance(crs := column.get("crs"), dict) and crs.get("type") == "ProjectedCRS":
            raise GeovwError(f"{source}: {name!r} is projected, and --fill writes degrees. Convert it to EPSG:4326.")
    return metadata


def write_filled(source: Path, suffix: str, metadata: Metadata, batches: Iterable[Additions], file: BinaryIO) -> None:
    def tables() -> Iterator[pa.Table]:
        schema = None
        for batch in batches:
            for field in batch.typed.schema:
                if field.name in batch.cells and pa.types.is_nested(field.type):
                    raise GeovwError(f"{source}: {field.name!r} holds lists, which --fill cannot add to.")
            table = _as_parquet(batch, metadata) if suffix == ".parquet" else _printable(batch, suffix)
            schema = schema or table.schema
            is_alike = table.schema == schema if suffix == ".parquet" else table.column_names == schema.names
            if not is_alike and suffix != ".jsonl":
                raise GeovwError(f"{source}: its later records have other keys or types than its first. Write .jsonl.")
            yield table

    WRITERS[suffix](tables(), file)


def _as_parquet(batch: Additions, metadata: Metadata) -> pa.Table:
    table = pa.table(_columns(batch))
    # pandas would turn a column back into the type that it was saved with.
    is_retyped = any(table[field.name].type != field.type for field in batch.typed.schema)
    return table.replace_schema_metadata(
        {key: metadata[key] for key in metadata if not (is_retyped and key == b"pandas")}
    )


def _printable(batch: Additions, suffix: str) -> pa.Table:
    """Bytes become hexadecimal. For a spreadsheet all but numbers and dates become plain strings, to stay text."""
    columns = _columns(batch)
    for name, column in columns.items():
        if is_binary(column):
            columns[name] = pa.array([None if cell is None else cell.hex() for cell in column.to_pylist()], pa.string())
        elif suffix != ".jsonl" and not pa.types.is_primitive(column.type):
            columns[name] = values.as_strings(column)
    return pa.table(columns)


def _columns(batch: Additions) -> dict[str, values.Column]:
    columns = dict(zip(batch.typed.column_names, batch.typed.columns, strict=True))
    return columns | {
        name: _merged(columns[name], new) if name in columns else new for name, new in batch.cells.items()
    }


def _merged(old: pa.ChunkedArray, new: pa.Array) -> pa.ChunkedArray:
    """The column keeps its type, unless that cannot hold what is added."""
    if pa.types.is_null(old.type) or (pa.types.is_integer(old.type) and pa.types.is_floating(new.type)):
        old = old.cast(new.type)
    elif pa.types.is_string(new.type) and pa.types.is_primitive(old.type):
        old = old.cast(pa.string())  # pandas takes an empty column for one of numbers.
    return pc.coalesce(new.cast(old.type, safe=False), old)
