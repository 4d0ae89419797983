"""A user's own places, from a CSV file with a header and the columns name, lat and lon."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from geovw.errors import GeovwError
from geovw.geo.borders import load_borders
from geovw.geo.entries import entries

FEATURE_TYPE = "own"
_SYNONYMS = {"latitude": "lat", "longitude": "lon", "lng": "lon", "long": "lon"}
_NEEDED = ("name", "lat", "lon")
_RANGES = {"lat": (-90, 90), "lon": (-180, 180), "radius_km": (0, 20_000)}
_DEFAULT_RADIUS_KM = 1.0
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def read_own_places(path: Path) -> pa.Table:
    """The file's rows as entries. Each takes the country and the region that its point lies in."""
    columns = _read_columns(path)
    filled = np.logical_or.reduce([pc.not_equal(columns[name], "").to_numpy() for name in _NEEDED])
    if not filled.any():
        raise GeovwError(f"{path}: there is no place below the header.")
    # As a spreadsheet numbers them, with the header as row 1.
    rows = np.flatnonzero(filled) + 2
    columns = {name: column.filter(filled) for name, column in columns.items()}
    if (nameless := pc.index(columns["name"], "").as_py()) >= 0:
        raise GeovwError(f"{path}, row {rows[nameless]}: the place has no name.")
    radii = columns.get("radius_km", pa.repeat("", len(rows)))
    columns["radius_km"] = pc.if_else(pc.equal(radii, ""), str(_DEFAULT_RADIUS_KM), radii)
    numbers = {name: _numbers(columns[name], name, path, rows) for name in _RANGES}
    borders = load_borders()
    country, admin1 = borders.codes(borders.territories(np.column_stack([numbers["lat"], numbers["lon"]])))
    return entries(
        name=columns["name"], kind="feature", feature_type=FEATURE_TYPE, country=country, admin1=admin1, **numbers
    )


def _read_columns(path: Path) -> dict[str, pa.ChunkedArray]:
    """The columns that are used, as text, so that a place called "NA" or "007" keeps its name."""
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    parsing = csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False)
    try:
        header = csv.open_csv(path, parse_options=parsing).schema.names
        as_text = csv.ConvertOptions(column_types=dict.fromkeys(header, pa.string()))
        table = csv.read_csv(path, csv.ReadOptions(use_threads=False), parsing, as_text)
    except (OSError, ValueError) as error:
        raise GeovwError(f"{path}: neither a GeoNames dump nor comma-separated UTF-8: {str(error)[:200]}") from error
    names = [_SYNONYMS.get(name.strip().lower(), name.strip().lower()) for name in header]
    if any(names.count(name) != 1 for name in _NEEDED):
        raise GeovwError(
            f"{path}: neither a GeoNames dump nor a list of places, whose first line must name the comma-separated "
            f"columns name, lat and lon, once each. It has {str(header)[:200]}."
        )
    return {name: pc.utf8_trim_whitespace(column) for name, column in zip(names, table.columns, strict=True)}


def _numbers(texts: pa.ChunkedArray, name: str, path: Path, rows: np.ndarray) -> np.ndarray:
    numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, "nan").cast(pa.float64()).to_numpy()
    least, most = _RANGES[name]
    if len(wrong := np.flatnonzero(~((least <= numbers) & (numbers <= most)))):
        found = texts[wrong[0]].as_py()[:40]
        raise GeovwError(f"{path}, row {rows[wrong[0]]}: {name} is {found!r}, not a number from {least} to {most}.")
    return numbers
