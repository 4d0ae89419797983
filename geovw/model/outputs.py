"""Writing answers, a batch at a time, in the format that a file's name asks for."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from geovw.errors import GeovwError
from geovw.model.arrays import number_array, string_array

Writer = Callable[[Iterable[pa.Table], BinaryIO], None]
"""It is given at least one batch, so that even an empty result has its columns."""

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
# An exponent needs a digit before it: to a spreadsheet, -E5 is the cell E5 negated.
_NUMBER = r"^[+-]((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?)?$"


def as_arrays(answers: dict[str, Any]) -> dict[str, pa.Array]:
    """A model's columns in Arrow, with nulls in place of NaN."""
    return {
        name: string_array(values) if isinstance(values, list) else number_array(values)
        for name, values in answers.items()
    }


def escaped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """With an apostrophe before whatever a spreadsheet would run as a formula. Numbers stay as they are."""
    risky = pc.match_substring_regex(column, _FORMULA)
    if not pc.any(risky).as_py():
        return column
    risky = pc.and_not(risky, pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)


def unescaped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(column, r"^'(\s*[=+\-@])", r"\1")


def write_csv(batches: Iterable[pa.Table], file: BinaryIO, delimiter: str = ",") -> None:
    for number, batch in enumerate(batches):
        columns = [escaped(column) if column.type == pa.string() else column for column in batch.columns]
        names = escaped(string_array(batch.column_names)).to_pylist()
        options = csv.WriteOptions(include_header=number == 0, delimiter=delimiter)
        sink = pa.BufferOutputStream()
        csv.write_csv(pa.table(columns, names), sink, options)
        file.write(sink.getvalue())
        file.flush()


def records(batch: pa.Table) -> list[dict[str, Any]]:
    return batch.to_pylist()


def write_jsonl(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    for batch in batches:
        file.write(b"".join(orjson.dumps(record, str, orjson.OPT_APPEND_NEWLINE) for record in records(batch)))


def write_parquet(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    from pyarrow.parquet import ParquetWriter

    batches = iter(batches)
    first = next(batches)
    with ParquetWriter(file, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)


def write_geojson(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    file.write(b'{"type":"FeatureCollection","features":[')
    separator = b"\n"
    for batch in batches:
        for record in records(batch):
            point = None if record["lat"] is None else {"type": "Point", "coordinates": [record["lon"], record["lat"]]}
            file.write(separator + orjson.dumps({"type": "Feature", "geometry": point, "properties": record}))
            separator = b",\n"
    file.write(b"\n]}\n")


def _write_map(batches: Iterable[pa.Table], file: BinaryIO, **about: Any) -> None:
    from geovw.maps.map_page import About, write_map

    write_map(batches, file, About(**about))


def _write_workbook(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    from geovw.model.workbook import write_workbook

    write_workbook(batches, file)


WRITERS: dict[str, Writer] = {
    ".csv": write_csv,
    ".tsv": partial(write_csv, delimiter="\t"),
    ".xlsx": _write_workbook,
    ".jsonl": write_jsonl,
    ".parquet": write_parquet,
    ".geojson": write_geojson,
    ".html": _write_map,
}


def writer_for(path: Path | None, **about: Any) -> Writer:
    """Standard output, which has no name, gets CSV. `about` is what a map says of its rows: see `map_page.About`."""
    if path is None:
        return write_csv
    if path.suffix.lower() not in WRITERS:
        raise GeovwError(f"{path}: the name of the output must end in one of {', '.join(WRITERS)}.")
    writer = WRITERS[path.suffix.lower()]
    return partial(_write_map, **about) if writer is _write_map else writer
