"""Answers, tagged names or an audit as one HTML file that shows them on a map, offline."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.errors import GeovwError
from geovw.geo.land import SHEETS, packed_sheet
from geovw.maps.pages import packed, page, shortened
from geovw.maps.towns import town_columns, towns_about

MAX_POINTS = 250_000
# Whole articles would make a file too large for a browser to open.
CHARACTERS_SHOWN = 300
_CHARACTERS_BEFORE_NAME = 100

Columns = dict[str, list[Any]]


@dataclass(frozen=True)
class About:
    """What a map says of its rows."""

    source: str = ""
    """The name of the file that they are of, without its folder."""
    kept: Sequence[str] = ()
    """The columns that are the user's own, whatever they are called."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those of `Model.answer` that were in force."""


def write_map(batches: Iterable[pa.Table], file: BinaryIO, about: About | None = None) -> None:
    """The rows have `lat` and `lon`, and `confidence` or `suspicion`. With `start` and `end`, they are names."""
    about, columns = about or About(), Columns()
    for batch in batches:
        has_names = {"text", "start"} <= set(batch.column_names) and "start" not in about.kept
        rows = _with_texts_about_names(batch) if has_names else batch.to_pydict()
        for name, values in rows.items():
            columns.setdefault(name, []).extend(shortened(value, CHARACTERS_SHOWN) for value in values)
        if len(columns["lat"]) > MAX_POINTS:
            raise GeovwError(
                f"A map holds at most {MAX_POINTS:,} texts, and the input has more. "
                "Map a part of it, or write a .geojson file and open that in QGIS."
            )
    towns = _towns_for({name: values for name, values in columns.items() if name not in about.kept})
    sources = {name: packed_sheet(name) for name in SHEETS}
    sources |= {"towns": packed(town_columns(towns)), "answers": packed(columns)}
    inline = {name: f"data:application/gzip;base64,{base64.b64encode(each).decode()}" for name, each in sources.items()}
    file.write(page("saved", {"about": asdict(about), "sources": inline}, may_fetch="data:"))


def _with_texts_about_names(batch: pa.Table) -> Columns:
    """Each row's text begins shortly before its name, so that the name outlasts the cut at the end."""
    rows, texts = batch.drop_columns("text").to_pydict(), pc.dictionary_encode(batch["text"].combine_chunks())
    # A book with thousands of names is made a string only once.
    distinct, rows["text"] = texts.dictionary.to_pylist(), []
    for row, text in enumerate(distinct[number] for number in texts.indices.to_pylist()):
        n_dropped = max(rows["start"][row] - _CHARACTERS_BEFORE_NAME, 0)
        window = text[n_dropped : n_dropped + CHARACTERS_SHOWN + 1]
        rows["text"].append(f"…{window[1:]}" if n_dropped else window)
        rows["start"][row] -= n_dropped
        rows["end"][row] -= n_dropped
    return rows


def _towns_for(columns: Columns) -> pa.Table:
    """`columns` are geovw's own."""
    prefixes = ["", "predicted_"] if "predicted_lat" in columns else [""]
    degrees = np.hstack([np.array([columns[f"{prefix}lat"], columns[f"{prefix}lon"]], float) for prefix in prefixes]).T
    named = {place for name in columns if re.fullmatch(r"(predicted_)?place(_\d+)?", name) for place in columns[name]}
    return towns_about(degrees[~np.isnan(degrees).any(axis=1)], named - {None})
