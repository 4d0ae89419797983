"""Letting each kind of evidence learn, and gathering their points into one table of named sites."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from geovw.evidence.base import Training, kinds_in
from geovw.evidence.labelling import label_sites, name_sites
from geovw.evidence.sites import UNITS_PER_DEGREE, SiteRange, Sites, scales_km
from geovw.geo.gazetteer import load_gazetteer
from geovw.geo.sphere import EARTH_RADIUS_KM, PRIVATE_DECIMALS, degrees_of, nearest, to_vectors
from geovw.runtime.store import save


def learn_evidence(training: Training, cities: pa.Table | None, folder: Path, threads: int = 1) -> None:
    """Save every kind's parts, the sites and their labels. With a city grid, each site moves to its city's point."""
    settings, (tree, layout) = training.settings, training.grid
    places, on_cities = load_gazetteer(settings.geonames_file).places, settings.grid == "city"
    points, nodes, names, n_sites = [], [], [], 0
    for name, kind in kinds_in(settings.evidence).items():
        degrees, node, place = kind.learn(training, folder)
        save(folder, f"{name}-sites", SiteRange(n_sites, n_sites + len(degrees)))
        if place is None and training.has_users and not on_cities:
            degrees = degrees.round(PRIVATE_DECIMALS)
        n_sites += len(degrees)
        points.append(degrees)
        nodes.append(layout.leaf[nearest(degrees, training.training_degrees(), threads)] if node is None else node)
        names.append(np.full(len(degrees), -1) if place is None else place)
    degrees, place, site_cities = np.vstack(points), np.concatenate(names), None
    if cities is not None:
        city = nearest(degrees, degrees_of(cities))
        site_cities = pa.DictionaryArray.from_arrays(city, cities["label"].combine_chunks())
    if cities is not None and on_cities:
        named = name_sites(degrees_of(cities), np.full(len(cities), -1), places).take(city)
    else:
        named = name_sites(degrees, place, places)
    sites = Sites(
        position=np.rint(named.degrees * UNITS_PER_DEGREE).astype(np.int32),
        xyz_km=(EARTH_RADIUS_KM * to_vectors(named.degrees)).astype(np.float32),
        node=np.concatenate(nodes).astype(np.int32),
        label=named.label,
        scales_km=scales_km(tree),
    )
    save(folder, "sites", sites)
    save(folder, "labels", label_sites(named, places, site_cities))
