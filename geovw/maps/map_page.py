"""Answers as one HTML file that shows them on a map, offline."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from geovw.errors import GeovwError
from geovw.maps.pages import page

MAX_POINTS = 250_000
# Whole articles would make a file too large for a browser to open.
CHARACTERS_SHOWN = 300


def write_map(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    columns: dict[str, list[Any]] = {}
    for batch in batches:
        for name, column in zip(batch.column_names, batch.columns, strict=True):
            columns.setdefault(name, []).extend(_shortened(column).to_pylist())
        if len(columns["lat"]) > MAX_POINTS:
            raise GeovwError(
                f"A map holds at most {MAX_POINTS:,} texts, and the input has more. "
                "Map a part of it, or write a .geojson file and open that in QGIS."
            )
    file.write(page("saved", data={"columns": columns}, may_call_server=False))


def _shortened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type != pa.string():
        return column
    cut = pc.binary_join_element_wise(pc.utf8_slice_codeunits(column, 0, CHARACTERS_SHOWN), "…", "")
    return pc.if_else(pc.greater(pc.utf8_length(column), CHARACTERS_SHOWN), cut, column)
