"""What maps are drawn from: two TopoJSON sheets that scripts/build_basemap.py makes from Natural Earth (public domain).

Both have the layers `countries`, `regions`, `borders` and `region_borders`. The overview, at about 5 km, also has the
`labels` of countries, regions and seas. The detail, at about 600 m, also has `lakes`, `rivers`, `built_up` and `roads`.
"""

import gzip
from functools import cache
from importlib.resources import files

import numpy as np
import orjson

SHEETS = ("overview", "detail")


def packed_sheet(name: str) -> bytes:
    """Gzipped."""
    return files("geovw").joinpath("data", f"basemap-{name}.json.gz").read_bytes()


@cache
def outlines() -> list[np.ndarray]:
    """The countries of the overview, as closed rings of `(n, 2)` longitudes and latitudes."""
    sheet = orjson.loads(gzip.decompress(packed_sheet("overview")))
    scale, origin = sheet["transform"]["scale"], sheet["transform"]["translate"]
    arcs = [np.cumsum(steps, axis=0) * scale + origin for steps in sheet["arcs"]]
    polygons: list[list[list[int]]] = []
    for country in sheet["objects"]["countries"]["geometries"]:
        polygons += country["arcs"] if country["type"] == "MultiPolygon" else [country["arcs"]]
    # TopoJSON writes an arc that runs backwards as the complement of its number.
    return [np.concatenate([arcs[arc] if arc >= 0 else arcs[~arc][::-1] for arc in outer]) for outer, *_ in polygons]
