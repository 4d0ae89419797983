"""Answers as one HTML file that shows them on a map, offline."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa

from geovw.errors import GeovwError
from geovw.maps.pages import page, shortened

MAX_POINTS = 250_000
# Whole articles would make a file too large for a browser to open.
CHARACTERS_SHOWN = 300


def write_map(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    columns: dict[str, list[Any]] = {}
    for batch in batches:
        for name, values in batch.to_pydict().items():
            columns.setdefault(name, []).extend(shortened(value, CHARACTERS_SHOWN) for value in values)
        if len(columns["lat"]) > MAX_POINTS:
            raise GeovwError(
                f"A map holds at most {MAX_POINTS:,} texts, and the input has more. "
                "Map a part of it, or write a .geojson file and open that in QGIS."
            )
    file.write(page("saved", data={"columns": columns}, may_call_server=False))
