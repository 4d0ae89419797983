"""Making a model's sites, and naming each after a town nearby."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial import KDTree

from geovw.evidence.sites import N_SCALES, UNITS_PER_DEGREE, SiteLabels, Sites
from geovw.geo.sphere import EARTH_RADIUS_KM, PRIVATE_DECIMALS, nearest, to_vectors
from geovw.geo.towns import town_degrees
from geovw.grids.tree import Layout, Tree
from geovw.settings import Settings

_TOWNS_CONSIDERED = 8


def scales_km(tree: Tree) -> np.ndarray:
    """From 1.5 km to 1,500 for a corpus that spans a continent or more, and less for a smaller one."""
    widest = float(np.clip(tree.spread_km[0], 2, 1500))
    return np.geomspace(min(1.5, widest / 200), widest, N_SCALES)


def build_sites(
    tree: Tree,
    layout: Layout,
    degrees: np.ndarray,
    towns: pa.Table,
    cities: pa.Table | None,
    settings: Settings,
    *,
    private: bool,
) -> tuple[Sites, SiteLabels]:
    """`degrees` are the training points. With a city grid, every site moves to its city's own point."""
    on_cities = settings.grid == "city"
    cells = layout.centroid if settings.combine == "cell" and not on_cities else layout.medoid
    points = layout.order if "neighbours" in settings.evidence else layout.order[:0]
    own = np.vstack([cells, degrees[points]])
    if private and not on_cities:
        own = own.round(PRIVATE_DECIMALS)
    places = town_degrees(towns)[: len(towns) * ("places" in settings.evidence)]
    everything = np.vstack([own, places])
    node = np.concatenate([np.arange(len(cells)), layout.leaf[points], layout.leaf[nearest(places, degrees)]])
    city = np.zeros(len(everything), np.int64) if cities is None else nearest(everything, town_degrees(cities))
    if on_cities and cities is not None:
        everything = town_degrees(cities)[city]
        town = _naming_towns(town_degrees(cities), towns)[city]
    else:
        town = np.concatenate([_naming_towns(own, towns), np.arange(len(places))])
    pairs, label = np.unique(city * len(towns) + town, return_inverse=True)
    named = towns.select(["name", "country", "admin1"]).take(pairs % len(towns))
    sites = Sites(
        position=np.rint(everything * UNITS_PER_DEGREE).astype(np.int32),
        xyz_km=(EARTH_RADIUS_KM * to_vectors(everything)).astype(np.float32),
        node=node.astype(np.int32),
        label=label.astype(np.int32),
        first_point=len(cells),
        first_place=len(own),
        scales_km=scales_km(tree),
    )
    return sites, _labels(named, "" if cities is None else cities["label"].take(pairs // len(towns)))


def _naming_towns(degrees: np.ndarray, towns: pa.Table) -> np.ndarray:
    """The town that people would name a point after: near, large, and in the same region as the very nearest."""
    index = KDTree(to_vectors(town_degrees(towns)), balanced_tree=False, compact_nodes=False)
    chords, near = index.query(to_vectors(degrees), list(range(1, min(_TOWNS_CONSIDERED, len(towns)) + 1)))
    regions = pc.binary_join_element_wise(towns["country"], towns["admin1"], ".").combine_chunks().dictionary_encode()
    region = regions.indices.to_numpy()[near]
    pull = np.maximum(towns["population"].to_numpy()[near], 100) ** 0.25 / (EARTH_RADIUS_KM * chords + 0.5)
    return near[np.arange(len(near)), np.where(region == region[:, :1], pull, 0).argmax(axis=1)]


def _labels(towns: pa.Table, cities: pa.ChunkedArray | str) -> SiteLabels:
    lines = pc.binary_join_element_wise(*towns.columns, cities, "", "\t").cast(pa.binary()).to_pylist()
    return SiteLabels(
        start=np.cumsum([0, *map(len, lines)], dtype=np.int32),
        text=np.frombuffer(b"".join(lines), np.uint8),
        country=np.array(towns["country"].to_pylist(), "S2"),
    )
