"""Letting each kind of evidence learn, and gathering their points into one table of named sites."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial import KDTree

from geovw.evidence.base import Training, kinds_in
from geovw.evidence.labels import SiteLabels
from geovw.evidence.sites import UNITS_PER_DEGREE, SiteRange, Sites, scales_km
from geovw.geo.sphere import EARTH_RADIUS_KM, PRIVATE_DECIMALS, nearest, to_vectors
from geovw.geo.towns import load_towns, town_degrees
from geovw.runtime.store import save

# A town's pull on a point is a root of its population over its distance, so a city names its suburbs but no more.
_TOWNS_CONSIDERED, _LEAST_POPULATION, _POPULATION_POWER, _SOFTENING_KM = 8, 100, 0.25, 0.5


def learn_evidence(training: Training, cities: pa.Table | None, folder: Path) -> None:
    """Save every kind's parts, the sites and their labels. With a city grid, each site moves to its city's point."""
    settings, (tree, layout) = training.settings, training.grid
    towns, on_cities = load_towns(settings.geonames_file), settings.grid == "city"
    points, nodes, names, n_sites = [], [], [], 0
    for name, kind in kinds_in(settings.evidence).items():
        degrees, node, place = kind.learn(training, folder)
        save(folder, f"{name}-sites", SiteRange(n_sites, n_sites + len(degrees)))
        if place is None and training.has_users and not on_cities:
            degrees = degrees.round(PRIVATE_DECIMALS)
        n_sites += len(degrees)
        points.append(degrees)
        nodes.append(layout.leaf[nearest(degrees, training.training_degrees())] if node is None else node)
        names.append(np.full(len(degrees), -1) if place is None else place)
    degrees, town = np.vstack(points), np.concatenate(names)
    city = np.zeros(n_sites, np.int64) if cities is None else nearest(degrees, town_degrees(cities))
    if on_cities and cities is not None:
        degrees, town = town_degrees(cities)[city], _naming_towns(town_degrees(cities), towns)[city]
    else:
        town[town < 0] = _naming_towns(degrees[town < 0], towns)
    pairs, label = np.unique(city * len(towns) + town, return_inverse=True)
    sites = Sites(
        position=np.rint(degrees * UNITS_PER_DEGREE).astype(np.int32),
        xyz_km=(EARTH_RADIUS_KM * to_vectors(degrees)).astype(np.float32),
        node=np.concatenate(nodes).astype(np.int32),
        label=label.astype(np.int32),
        scales_km=scales_km(tree),
    )
    save(folder, "sites", sites)
    named = towns.select(["name", "country", "admin1"]).take(pairs % len(towns))
    save(folder, "labels", _labels(named, "" if cities is None else cities["label"].take(pairs // len(towns))))


def _naming_towns(degrees: np.ndarray, towns: pa.Table) -> np.ndarray:
    """The town that people would name a point after: near, large, and in the same region as the very nearest."""
    index = KDTree(to_vectors(town_degrees(towns)), balanced_tree=False, compact_nodes=False)
    chords, near = index.query(to_vectors(degrees), list(range(1, min(_TOWNS_CONSIDERED, len(towns)) + 1)))
    regions = pc.binary_join_element_wise(towns["country"], towns["admin1"], ".").combine_chunks().dictionary_encode()
    region = regions.indices.to_numpy()[near]
    population = np.maximum(towns["population"].to_numpy()[near], _LEAST_POPULATION)
    pull = population**_POPULATION_POWER / (EARTH_RADIUS_KM * chords + _SOFTENING_KM)
    return near[np.arange(len(near)), np.where(region == region[:, :1], pull, 0).argmax(axis=1)]


def _labels(towns: pa.Table, cities: pa.ChunkedArray | str) -> SiteLabels:
    lines = pc.binary_join_element_wise(*towns.columns, cities, "", "\t").cast(pa.binary()).to_pylist()
    return SiteLabels(
        start=np.cumsum([0, *map(len, lines)], dtype=np.int32),
        text=np.frombuffer(b"".join(lines), np.uint8),
        country=np.array(towns["country"].to_pylist(), "S2"),
    )
