"""GeoJSON points: a FeatureCollection, or one Feature a line. Properties are matched as a table's columns are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import ijson
import pyarrow as pa

from geovw.corpus.columns import LINE, OWN_COLUMNS
from geovw.corpus.formats.json_records import RECORD_SEPARATOR, decoder, json_items, json_stream
from geovw.corpus.formats.source import BadRecord, Batches, Record, Source, batched, point
from geovw.corpus.streams import text_lines
from geovw.corpus.values import cell_text
from geovw.errors import GeovwError

WGS84_NAME = re.compile(r"CRS:?84h?$|\b(?:4326|4979)$", re.IGNORECASE)


def read(source: Source) -> Batches:
    for features in batched(_features(source), _characters):
        table = {}
        for name in dict.fromkeys(chain.from_iterable(feature["properties"] for feature in features)):
            table[name] = pa.array([cell_text(feature["properties"].get(name)) for feature in features], pa.string())
        for role, name in OWN_COLUMNS.items():
            table[name] = pa.array([feature.get(role) for feature in features])
        yield pa.table(table | {LINE: [feature[LINE] for feature in features]})


def _characters(feature: Record) -> int:
    return sum(len(value) for value in feature["properties"].values() if isinstance(value, str))


def _features(source: Source) -> Iterator[Record]:
    if _is_collection(source):
        return source.parse(json_items(source, "features.item"), lambda item: _feature(item, source.located_only))
    decode, lines = decoder(dict), text_lines(source.path, source.settings.encoding)
    return source.parse(lines, lambda line: _feature(decode(line.lstrip(RECORD_SEPARATOR)), source.located_only))


def _is_collection(source: Source) -> bool:
    """Read to the first object's `features` or its end, refusing another coordinate system on the way."""
    with suppress(ijson.JSONError):
        for prefix, event, value in ijson.parse(json_stream(source), multiple_values=True):
            if prefix == "crs.properties.name" and not WGS84_NAME.search(str(value)):
                raise GeovwError(
                    f"{source.path}: its `crs` is {value}, not WGS 84. Convert it, as by ogr2ogr -t_srs EPSG:4326."
                )
            if prefix == "features" or (prefix, event) == ("", "end_map"):
                return prefix == "features"
    return False


def _feature(item: Any, located_only: bool) -> Record:
    match item:
        case {"type": "Feature", "geometry": {"type": "Point", "coordinates": [lon, lat, *_]}}:
            record = point(lat, lon)
        case {"type": "Feature", "geometry": {"type": str()}} if located_only:
            raise BadRecord("a geometry that is not a point")
        case {"type": "Feature"}:
            record = {}
        case _:
            raise BadRecord("JSON that is not a Feature")
    properties = item.get("properties")
    return record | {"id": cell_text(item.get("id")), "properties": properties if isinstance(properties, dict) else {}}
