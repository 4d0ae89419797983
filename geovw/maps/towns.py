"""The towns that a page can name: all of them on the server's, and in a file those that its answers need."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.geo.gazetteer import load_gazetteer

# A file has the largest towns of the world, and then the largest of those about its answers.
_N_LARGEST, _MOST_NEARBY = 12_000, 40_000
_SQUARE_DEGREES = 0.5
_DECIMALS = 3


def all_towns() -> pa.Table:
    """Largest first."""
    places = load_gazetteer().places.select(["kind", "name", "lat", "lon", "population", "country", "admin1"])
    return places.filter(pc.equal(places["kind"], "town"))


def towns_about(degrees: np.ndarray, names: set[str]) -> pa.Table:
    """Those that a map of some points needs. `names` are of the towns from which its answers' bearings are taken."""
    towns = all_towns()
    squares = _squares(np.column_stack([towns["lat"].to_numpy(), towns["lon"].to_numpy()]))
    steps = _SQUARE_DEGREES * np.array([(north, east) for north in (-1, 0, 1) for east in (-1, 0, 1)])
    nearby = np.flatnonzero(np.isin(squares, _squares((degrees[:, None] + steps).reshape(-1, 2))))
    is_wanted = np.array(pc.is_in(towns["name"], pa.array(list(names), towns["name"].type)))
    is_wanted[:_N_LARGEST] = True
    is_wanted[nearby[:_MOST_NEARBY]] = True
    return towns.filter(pa.array(is_wanted))


def _squares(degrees: np.ndarray) -> np.ndarray:
    """A number for the square of the graticule that each point is in."""
    rows, columns = np.floor(degrees / _SQUARE_DEGREES).astype(int).T
    n_columns = round(360 / _SQUARE_DEGREES)
    return rows * n_columns + columns % n_columns


def town_columns(towns: pa.Table) -> dict[str, Any]:
    """For towns.js. `region` is a place in `regions`, whose keys are those of the basemap."""
    keys = pc.binary_join_element_wise(towns["country"].cast(pa.string()), towns["admin1"].cast(pa.string()), ".")
    regions = keys.combine_chunks().dictionary_encode()
    population = towns["population"].to_numpy()
    # Only the order of magnitude matters to a label, and round numbers pack far better.
    unit = 10 ** np.log10(np.maximum(population, 1)).astype(int)
    return {
        "name": towns["name"].to_pylist(),
        "lat": towns["lat"].to_numpy().astype(float).round(_DECIMALS),
        "lon": towns["lon"].to_numpy().astype(float).round(_DECIMALS),
        "population": population // unit * unit,
        "region": regions.indices.to_numpy(),
        "regions": regions.dictionary.to_pylist(),
    }
