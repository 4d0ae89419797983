"""GeoJSON points: a FeatureCollection, or Features alone. Properties are matched as a table's columns are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import ijson
import pyarrow as pa

from geovw.corpus.columns import LINE, OWN_COLUMNS, ROW
from geovw.corpus.documents import SCHEMA
from geovw.corpus.formats.json_records import (
    RECORD_SEPARATOR,
    check_nesting,
    decoder,
    json_events,
    json_items,
    records_prefix,
)
from geovw.corpus.formats.source import BadRecord, Batches, Record, Source, Unusable, batched, point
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
            table[name] = pa.array([feature.get(role) for feature in features], SCHEMA.field(role).type)
        yield pa.table(table | {name: [feature[name] for feature in features] for name in (LINE, ROW)})


def _characters(feature: Record) -> int:
    return sum(len(value) for value in feature["properties"].values() if isinstance(value, str))


def _features(source: Source) -> Iterator[Record]:
    prefix = "features.item" if _is_collection(source) else records_prefix(source)
    decode = decoder(dict)
    records = _lines(source) if prefix is None else json_items(source, prefix)
    return source.parse(
        records, lambda record: _feature(decode(record) if prefix is None else record, source.located_only)
    )


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in text_lines(source.path, source.settings.encoding):
        check_nesting(line, source, number)
        yield number, line.lstrip(RECORD_SEPARATOR)


def _is_collection(source: Source) -> bool:
    """Read to the first object's `features` or its end, refusing another coordinate system on the way."""
    with suppress(ijson.JSONError):
        for prefix, event, value in json_events(source):
            if prefix == "crs.properties.name" and not WGS84_NAME.search(str(value)):
                raise GeovwError(
                    f"{source.path}: its `crs` is {value}, not WGS 84. Convert it, as by ogr2ogr -t_srs EPSG:4326."
                )
            if prefix == "features" or (prefix == "" and event in ("end_map", "start_array")):
                return prefix == "features"
    return False


def _feature(item: Any, located_only: bool) -> Record:
    match item:
        case {"type": "Feature", "geometry": {"type": "Point", "coordinates": [lon, lat, *_]}}:
            record = point(lat, lon)
        case {"type": "Feature", "geometry": {"type": "MultiPoint", "coordinates": [[lon, lat, *_]]}}:
            record = point(lat, lon)
        case {"type": "Feature", "geometry": {"type": str()}} if located_only:
            raise Unusable("a geometry that is not a point, such as a polygon, whose centroid a GIS can give")
        case {"type": "Feature"}:
            record = {}
        case _:
            raise BadRecord("JSON that is not a Feature")
    properties = item.get("properties")
    return record | {"id": cell_text(item.get("id")), "properties": properties if isinstance(properties, dict) else {}}
