"""Metropolitan cities as classes, after Han, Cook and Baldwin (2012): from their table, or built from GeoNames."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, feather

from geovw.errors import GeovwError
from geovw.geo import sphere
from geovw.geo.gazetteer import edition
from geovw.geo.sphere import degrees_of
from geovw.geo.towns import load_towns
from geovw.runtime.files import atomic_write, cache_folder, digest
from geovw.runtime.sources import code_digest

SCHEMA = pa.schema({"label": pa.string(), "lat": pa.float64(), "lon": pa.float64(), "population": pa.int64()})
GEONAMES = "geonames"
ABSORB_KM = 50.0
MIN_POPULATION = 100_000
# Leaving out villages keeps the result the same for any GeoNames file from `cities1000` up, and is quicker.
MIN_TOWN_POPULATION = 1_000


def load_cities(source: str) -> pa.Table:
    """The cities in `SCHEMA`, with distinct labels. `source` is `geonames` or the path of Han's table."""
    if source != GEONAMES:
        return _read_table(Path(source))
    path = cache_folder() / f"cities-{digest([edition(), code_digest(__name__)])}.arrow"
    if not path.exists():
        with atomic_write(path) as draft:
            feather.write_feather(collapse(load_towns()), draft, compression="uncompressed")
    return feather.read_table(path)


def nearest_city(degrees: np.ndarray, cities: pa.Table) -> pa.ChunkedArray:
    """The label of the city nearest to each point."""
    return cities["label"].take(sphere.nearest(degrees, degrees_of(cities)))


def collapse(largest_first: pa.Table) -> pa.Table:
    """Within a region, the largest town absorbs those within 50 km, then the next; small totals are dropped."""
    from scipy.spatial import KDTree

    table = largest_first.filter(largest_first["population"].to_numpy() >= MIN_TOWN_POPULATION)
    names, countries, codes = (table[key].to_pylist() for key in ("name", "country", "admin1"))
    _, regions = np.unique(
        [f"{country}.{code}" for country, code in zip(countries, codes, strict=True)], return_inverse=True
    )
    degrees, populations = degrees_of(table), table["population"].to_numpy()
    # A fourth coordinate puts different regions out of each other's reach.
    points = np.column_stack([sphere.to_vectors(degrees), regions])
    tree, free = KDTree(points), np.ones(len(table), bool)
    cities: dict[str, dict] = {}
    for town in range(len(table)):
        if free[town]:
            near = np.array(tree.query_ball_point(points[town], sphere.chord(ABSORB_KM)))
            total = int(populations[near[free[near]]].sum())
            free[near] = False
            if total >= MIN_POPULATION:
                label = city_label(names[town], codes[town], countries[town])
                lat, lon = degrees[town]
                cities.setdefault(label, {"label": label, "lat": lat, "lon": lon, "population": total})
    return pa.Table.from_pylist(list(cities.values()), SCHEMA)


def city_label(name: str, region: str, country: str) -> str:
    """
    >>> city_label("Saint-Étienne", "84", "FR")
    'saint etienne-84-fr'
    """
    from anyascii import anyascii

    return "-".join(anyascii(part).lower().replace("-", " ") for part in (name, region, country))


def _read_table(path: Path) -> pa.Table:
    try:
        table = csv.read_csv(
            path,
            csv.ReadOptions(column_names=["label", "time_zone", "lat", "lon", "population"]),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(column_types=SCHEMA, include_columns=SCHEMA.names, null_values=[]),
        )
    except (OSError, pa.ArrowInvalid) as error:
        raise GeovwError(
            f"{path}: not a city table ({error}). `cities` is `geonames`, or a file of tab-separated label, time zone, "
            "latitude, longitude and population, without a header."
        ) from error
    outside = ~(np.abs(degrees_of(table)) <= (90, 180)).all(axis=1)
    if outside.any():
        raise GeovwError(f"{path}, line {outside.argmax() + 1}: the coordinates are out of range.")
    _, firsts = np.unique(table["label"].to_numpy(), return_index=True)
    return table.take(np.sort(firsts))
