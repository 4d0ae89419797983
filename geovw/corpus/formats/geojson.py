"""GeoJSON points: a FeatureCollection, or one Feature a line. Properties are matched as a table's columns are."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import ijson
import pyarrow as pa

from geovw.corpus import columns
from geovw.corpus.documents import SCHEMA, Tally
from geovw.corpus.formats.lines import text_blocks
from geovw.corpus.formats.records import Junk, Record, Source, point
from geovw.corpus.formats.typed_json import decoder
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import Metered, chunks, text_lines
from geovw.corpus.values import cell_text
from geovw.errors import GeovwError

RECORD_SEPARATOR = "\x1e"
WGS84_NAME = re.compile(r"CRS:?84h?$|\b(?:4326|4979)$", re.IGNORECASE)


def read(path: Path, settings: CorpusSettings, tally: Tally, *, located_only: bool = False) -> Iterator[pa.Table]:
    """Dates are left as strings, to be read as a table's are."""
    seen: dict[str, None] = {}
    roles: dict[str, str] = {}
    for features in chunks(_features(path, settings.encoding, tally, located_only), _characters):
        names = dict.fromkeys(chain.from_iterable(feature["properties"] for feature in features))
        seen |= names
        roles = columns.find_roles(list(seen), settings) | roles
        if "text" not in roles:
            raise columns.missing_column(str(path), "text", list(seen), settings)
        yield _table(features, list(names), roles)
    for role, name in columns.chosen_columns(settings).items():
        if name and roles and role not in roles and (located_only or role == "id"):
            raise columns.missing_column(str(path), role, list(seen), settings)


def _characters(feature: Record) -> int:
    return sum(len(value) for value in feature["properties"].values() if isinstance(value, str))


def _table(features: list[Record], names: list[str], roles: dict[str, str]) -> pa.Table:
    def strings(name: str | None) -> pa.Array:
        return pa.array([cell_text(feature["properties"].get(name)) for feature in features], pa.string())

    table = {role: strings(roles.get(role)) for role in SCHEMA.names}
    if "id" not in roles:
        table["id"] = pa.array([cell_text(feature["id"]) for feature in features], pa.string())
    table["text"] = table["text"].cast(pa.large_string())
    for axis in ("lat", "lon"):
        table[axis] = pa.array([feature.get(axis) for feature in features], pa.float64())
    # Properties that repeat the coordinates have a role, so they never become fields.
    for name in names:
        if name not in table and name not in roles.values():
            # The name `line` is taken, and fields are found whatever their case.
            table["Line" if name == "line" else name] = strings(name)
    return pa.table(table | {"line": pa.array([feature["line"] for feature in features], pa.int64())})


def _features(path: Path, encoding: str, tally: Tally, located_only: bool) -> Iterator[Record]:
    description = "a GeoJSON FeatureCollection, nor one Feature a line"
    try:
        if _is_collection(path, encoding):
            stream = _utf8(path, encoding)
            items = ijson.items(stream, "features.item", use_float=True, multiple_values=True)
            numbered = ((stream.record_ended(), item) for item in items)
            source = Source(path, description, tally, unit="feature")
            yield from source.parse(numbered, lambda item: _feature(item, located_only))
        else:
            decode = decoder(dict)
            lines = ((number, line.lstrip(RECORD_SEPARATOR)) for number, line in text_lines(path, encoding))
            yield from Source(path, description, tally).parse(lines, lambda line: _feature(decode(line), located_only))
    except ijson.JSONError as error:
        cause = str(error).splitlines()[0]
        raise GeovwError(f"{path}: not valid JSON ({cause}). It may be truncated, or of another `format`.") from error


def _utf8(path: Path, encoding: str) -> Metered:
    blocks = (block.replace(RECORD_SEPARATOR, " ").encode() for block in text_blocks(path, encoding, whole_lines=False))
    return Metered(path, ijson.from_iter(blocks).read)


def _is_collection(path: Path, encoding: str) -> bool:
    """Read to the first object's `features` or its end, refusing another coordinate system on the way."""
    for prefix, event, value in ijson.parse(_utf8(path, encoding), multiple_values=True):
        if prefix == "crs.properties.name" and not WGS84_NAME.search(str(value)):
            raise GeovwError(f"{path}: its `crs` is {value}, not WGS 84. Convert it, as by ogr2ogr -t_srs EPSG:4326.")
        if prefix == "features" or (prefix, event) == ("", "end_map"):
            return prefix == "features"
    return False


def _feature(item: Any, located_only: bool) -> Record:
    match item:
        case {"type": "Feature", "geometry": {"type": "Point", "coordinates": [lon, lat, *_]}}:
            record = point(lat, lon)
        case {"type": "Feature", "geometry": {"type": str()}} if located_only:
            raise Junk("a geometry that is not a point")
        case {"type": "Feature"}:
            record = {}
        case _:
            raise Junk("JSON that is not a Feature")
    properties = item.get("properties")
    return record | {"id": item.get("id"), "properties": properties if isinstance(properties, dict) else {}}
