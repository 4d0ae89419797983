"""Giving a user's table back, whole, with coordinates added where it had none."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import values
from geovw.corpus.detect import detect_format
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.delimited import header_of as csv_header
from geovw.corpus.formats.excel import header_of as sheet_header
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError
from geovw.model.fill import delimited, sheet
from geovw.model.fill.additions import Additions
from geovw.model.outputs import WRITERS

FillWriter = Callable[[Iterable[Additions], BinaryIO], None]

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def fill_writer(source: Path, output: Path | None, settings: CorpusSettings, trained_on: str | None) -> FillWriter:
    """Where the output is of the input's own kind, the input is copied with the new cells set into it."""
    format_name = detect_format(source, settings, trained_on)
    suffix = output.suffix.lower() if output else ".csv"
    unpacked = source.with_suffix("") if source.suffix.lower() in _COMPRESSED_SUFFIXES else source
    is_same_kind = suffix == unpacked.suffix.lower()
    if format_name == "csv" and (output is None or is_same_kind):
        return partial(delimited.write_filled, source, csv_header(source, settings, trained_on), settings.encoding)
    if format_name == "excel" and is_same_kind and suffix in sheet.SUFFIXES:
        return partial(sheet.write_filled, source, sheet_header(source, settings, trained_on))
    if not FORMATS[format_name].is_table or format_name == "geojson":
        raise GeovwError(f"{source}: --fill takes a table, but this is {FORMATS[format_name].description}.")
    if format_name == "jsonl" and output is None:
        suffix = ".jsonl"
    # A JSON record may have keys that none before it had, which no other format could make room for.
    allowed = (".jsonl",) if format_name == "jsonl" else _TABLE_SUFFIXES
    if suffix not in allowed:
        raise GeovwError(f"{output}: with --fill, the name of the output must end in {' or '.join(allowed)}.")
    metadata = _parquet_metadata(source) if format_name == "parquet" else None
    return lambda batches, file: WRITERS[suffix](_tables(batches, suffix, metadata), file)


def _parquet_metadata(source: Path) -> dict[bytes, bytes] | None:
    """What pandas and GeoParquet say about the columns."""
    from pyarrow.parquet import read_schema

    return read_schema(source).metadata


def _tables(batches: Iterable[Additions], suffix: str, metadata: dict[bytes, bytes] | None) -> Iterator[pa.Table]:
    for batch in batches:
        columns = dict(zip(batch.typed.column_names, batch.typed.columns, strict=True))
        for name, new in batch.cells.items():
            columns[name] = _merged(columns[name], new) if name in columns else new
        if suffix in (".csv", ".tsv"):
            columns = {name: _printable(column) for name, column in columns.items()}
        yield pa.table(columns, metadata=metadata)


def _merged(old: pa.ChunkedArray, new: pa.Array) -> pa.ChunkedArray:
    """The column keeps its type, unless that cannot hold what is added."""
    if pa.types.is_dictionary(old.type):
        old = old.cast(old.type.value_type)
    if pa.types.is_null(old.type) or (pa.types.is_integer(old.type) and pa.types.is_floating(new.type)):
        old = old.cast(new.type)
    elif pa.types.is_string(new.type) and pa.types.is_primitive(old.type):
        old = old.cast(pa.string())  # pandas takes an empty column for one of numbers.
    return pc.coalesce(new.cast(old.type, safe=False), old)


def _printable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Anything but numbers and dates as plain strings, which is what is guarded against formulas."""
    return column if pa.types.is_primitive(column.type) else values.as_strings(column)
