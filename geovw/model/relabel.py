"""Labels for a model of format 1, which kept each site's town but not its kind, its distance or any borders."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial import KDTree

from geovw.evidence.labelling import NamedSites, label_sites
from geovw.evidence.sites import UNITS_PER_DEGREE
from geovw.geo.gazetteer import is_geonames_town, load_gazetteer
from geovw.geo.sphere import degrees_of, to_vectors

_TOWN_COLUMNS = ["name", "country", "admin1"]
_SAVED_COLUMNS = [*_TOWN_COLUMNS, "city"]
# No two unit vectors are further apart than 2.
_APART = 3


def relabelled(manifest: dict[str, Any], arrays: Path) -> dict[str, np.ndarray]:
    """The files that change, by name. Every site keeps its place's name."""
    position, label, first_place, text = (
        np.load(arrays / f"{name}.npy")
        for name in ("sites.position", "sites.label", "sites.first_place", "labels.text")
    )
    cells, width = text.tobytes().decode().split("\t")[:-1], len(_SAVED_COLUMNS)
    saved = pa.table({name: cells[first::width] for first, name in enumerate(_SAVED_COLUMNS)}).take(label)
    degrees, gazetteer = position / UNITS_PER_DEGREE, load_gazetteer().places
    sites = saved.select(_TOWN_COLUMNS).append_column("lat", [degrees[:, 0]]).append_column("lon", [degrees[:, 1]])
    # On a city grid the towns' sites were moved to their cities.
    is_town = (np.arange(len(label)) >= first_place) & (manifest["settings"]["grid"] != "city")
    towns = sites.filter(is_town) if is_town.any() else gazetteer.filter(is_geonames_town(gazetteer))
    # A town that is gone from GeoNames, or came from the user's file, has no known point.
    unplaced = sites.select(_TOWN_COLUMNS).group_by(_TOWN_COLUMNS, use_threads=False).aggregate([])
    unplaced = unplaced.filter(pc.invert(pc.is_in(_keys(unplaced), _keys(towns))))
    towns = pa.concat_tables([towns.select(sites.column_names), unplaced], promote_options="default")
    towns = towns.append_column("kind", pa.repeat("town", len(towns)))
    towns = towns.append_column("geonameid", [np.zeros(len(towns), np.int32)])
    named = NamedSites(degrees, _nearest_namesakes(sites, towns), is_town, towns)
    cities = saved["city"].combine_chunks().dictionary_encode() if manifest["has_cities"] else None
    labels = label_sites(named, gazetteer, cities)
    return {"sites.label": named.label} | {f"labels.{name}": values for name, values in labels._asdict().items()}


def _keys(places: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*places.select(_TOWN_COLUMNS).columns, "\t")


def _nearest_namesakes(sites: pa.Table, towns: pa.Table) -> np.ndarray:
    """A fourth coordinate puts towns of another name, country or region out of reach."""

    def points(places: pa.Table) -> np.ndarray:
        key = pc.index_in(_keys(places), _keys(towns)).to_numpy()
        return np.column_stack([to_vectors(np.nan_to_num(degrees_of(places))), _APART * key])

    return KDTree(points(towns), balanced_tree=False, compact_nodes=False).query(points(sites))[1].astype(np.int32)
