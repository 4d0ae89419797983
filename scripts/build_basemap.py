"""Rebuild geovw/data/basemap-*.json.gz, the two TopoJSON sheets that every map is drawn from.

    pip install pyshp shapely && npm install --global mapshaper
    python scripts/build_basemap.py FOLDER

FOLDER holds Natural Earth's 1:10m shapefiles at any depth, as conda-forge's `cartopy_offlinedata` does.
"""

import gzip
import json
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow.compute as pc
import shapefile
import shapely

from geovw.geo.gazetteer import load_gazetteer

DATA = Path(__file__).parent.parent / "geovw" / "data"
# A province is shared out if less than this share of its towns is in one region, and it has enough towns to tell.
LEAST_AGREEMENT, FEWEST_TOWNS_TO_SHARE = 0.75, 8
# A region is named from the zoom at which it is about this wide.
LABELLED_FROM_PX, TILE_PX = 75, 256

# mapshaper's commands. Land and borders are cut from the regions, so that all three share their arcs.
_FROM_REGIONS = """
    -i regions.json snap name=regions -simplify interval={metres} keep-shapes
    -dissolve key copy-fields=country,guessed -dissolve country + name=countries
    -rename-fields key=country -innerlines + name=borders
    -innerlines target=regions where='A.country == B.country && !(A.guessed && B.guessed)' + name=region_borders
    -filter-fields target=regions key
"""
_OTHER_LAYER = "-i {path} encoding=latin1 name={name} -filter '{wanted}' -simplify interval={metres} -drop fields=*"
SHEETS: dict[str, dict[str, Any]] = {
    "overview": {"metres": 5000, "steps": 20_000, "layers": {}},
    "detail": {
        "metres": 600,
        "steps": 100_000,
        "layers": {
            "lakes": ("lakes", "true", 700),
            "rivers": ("rivers_lake_centerlines", 'featurecla == "River"', 1500),
            "built_up": ("urban_areas", "area_sqkm > 40", 1200),
            "roads": ("roads", 'featurecla == "Road" && (expressway == 1 || scalerank <= 6)', 2500),
        },
    },
}


def shapefile_path(folder: Path, name: str) -> Path:
    return next(folder.rglob(f"ne_10m_{name}.shp")).resolve()


def features(folder: Path, name: str) -> Iterator[tuple[dict[str, Any], shapely.Geometry]]:
    for feature in shapefile.Reader(shapefile_path(folder, name), encodingErrors="replace").iterShapeRecords():
        yield feature.record.as_dict(), shapely.geometry.shape(feature.shape).buffer(0)


def region_pieces(folder: Path) -> Iterator[tuple[dict[str, Any], shapely.Geometry]]:
    """Natural Earth's provinces, each under the key (`US.WA`) of the GeoNames region that its towns are in.

    Where a country has redrawn its regions since, a province is shared out by the nearest town, and is `guessed`.
    """
    keys, towns = keyed_places("town")
    points = shapely.points([(town["lon"], town["lat"]) for town in towns])
    index = shapely.STRtree(points)
    for record, outline in features(folder, "admin_1_states_provinces_lakes"):
        inside = index.query(outline, "contains")
        names, counts = np.unique(keys[inside], return_counts=True)
        key = str(names[counts.argmax()]) if len(inside) else f"{record['iso_a2']}.{record['gn_a1_code'][3:]}"
        country = key.split(".")[0]
        if len(inside) < FEWEST_TOWNS_TO_SHARE:
            country = record["iso_a2"] if record["iso_a2"].isalpha() else country
            key = key if key.startswith(country) else f"{country}.{record['gn_a1_code'][3:]}"
        if len(inside) < FEWEST_TOWNS_TO_SHARE or counts.max() >= LEAST_AGREEMENT * len(inside):
            yield {"key": key, "country": country, "guessed": False}, outline
            continue
        inside = inside[np.char.startswith(keys[inside], country)]
        inside = inside[np.unique(shapely.get_coordinates(points[inside]), axis=0, return_index=True)[1]]
        cells = shapely.voronoi_polygons(shapely.multipoints(points[inside]), extend_to=outline, ordered=True)
        for key in np.unique(keys[inside]):
            piece = shapely.union_all(shapely.get_parts(cells)[keys[inside] == key]).intersection(outline).buffer(0)
            yield {"key": str(key), "country": country, "guessed": True}, piece


def labels(folder: Path, pieces: list[tuple[dict[str, Any], shapely.Geometry]]) -> Iterator[dict[str, Any]]:
    """The names of countries, seas and regions.

    Each has its point, the zoom from which it is shown, and the `leeway` in degrees by which it may be moved aside.
    """

    def label(kind: str, key: str, name: str, part: shapely.Polygon, point: shapely.Point, zoom: float) -> dict:
        numbers = {"lat": point.y, "lon": point.x, "zoom": zoom, "leeway": np.sqrt(part.area) / 2}
        return {"kind": kind, "key": key, "name": name} | {what: round(value, 2) for what, value in numbers.items()}

    def largest_part(outline: shapely.Geometry) -> shapely.Polygon:
        return max(shapely.get_parts(outline), key=shapely.area)

    def middle(part: shapely.Polygon) -> shapely.Point:
        return shapely.get_point(shapely.maximum_inscribed_circle(part.simplify(np.sqrt(part.area) / 50)), 0)

    names = {key: place["name"] for key, place in zip(*keyed_places("region"), strict=True)}
    names |= {place["country"]: place["name"] for place in keyed_places("country")[1]}
    for record, outline in sorted(features(folder, "admin_0_countries"), key=lambda feature: -feature[0]["POP_EST"]):
        key, point = record["ISO_A2_EH"], shapely.Point(record["LABEL_X"], record["LABEL_Y"])
        # A country's outlying parts share its code.
        if key in names:
            yield label("country", key, names.pop(key), largest_part(outline), point, record["MIN_LABEL"] - 1)
    for record, outline in features(folder, "geography_marine_polys"):
        if record["name"]:
            part, name = largest_part(outline), record["name"]
            yield label("sea", "", name.title() if name.isupper() else name, part, middle(part), record["min_label"])
    outlines = defaultdict(list)
    for properties, piece in pieces:
        outlines[properties["key"]].append(piece)
    parts = {key: largest_part(shapely.union_all(own)) for key, own in outlines.items() if key in names}
    for key, part in sorted(parts.items(), key=lambda item: -item[1].area):
        zoom = np.log2(LABELLED_FROM_PX / TILE_PX * 360 / np.sqrt(part.area))
        yield label("region", key, names[key], part, middle(part), zoom)


def keyed_places(kind: str) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """The gazetteer's places of one kind, and the key of each one's region."""
    table = load_gazetteer().places
    places = table.filter(pc.equal(table["kind"], kind)).select(["name", "lat", "lon", "country", "admin1"]).to_pylist()
    return np.array([f"{place['country']}.{place['admin1']}" for place in places]), places


def sheet(folder: Path, work: Path, recipe: dict[str, Any]) -> dict[str, Any]:
    commands = [_FROM_REGIONS.format_map(recipe)]
    for name, (source, wanted, metres) in recipe["layers"].items():
        path = shlex.quote(str(shapefile_path(folder, source)))
        commands.append(_OTHER_LAYER.format(path=path, name=name, wanted=wanted, metres=metres))
    commands.append(f"-o sheet.json target=* format=topojson quantization={recipe['steps']} force")
    subprocess.run(["mapshaper", *shlex.split(" ".join(commands))], cwd=work, check=True)
    return json.loads((work / "sheet.json").read_bytes())


def main(folder: Path) -> None:
    pieces = [(properties, piece) for properties, piece in region_pieces(folder) if not piece.is_empty]
    regions = [{"type": "Feature", "properties": own, "geometry": piece.__geo_interface__} for own, piece in pieces]
    with TemporaryDirectory() as work:
        Path(work, "regions.json").write_text(json.dumps({"type": "FeatureCollection", "features": regions}))
        sheets = {name: sheet(folder, Path(work), recipe) for name, recipe in SHEETS.items()}
    sheets["overview"]["labels"] = list(labels(folder, pieces))
    for name, contents in sheets.items():
        text = json.dumps(contents, separators=(",", ":"), ensure_ascii=False)
        (DATA / f"basemap-{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
