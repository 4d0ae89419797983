"""Every point that a model can answer with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geovw.grids.tree import Tree

UNITS_PER_DEGREE = 100_000
# The scales at which evidence is weighed. In a corpus that spans the world they are 1.5, 8, 47, 270 and 1,500 km.
N_SCALES = 5
ON, AT, NEAR, AROUND, WIDE = range(N_SCALES)
MIDDLE_SCALES = slice(AT, WIDE)
_FINEST_KM, _WIDEST_KM, _LEAST_WIDEST_KM, _LEAST_RATIO = 1.5, 1500, 2, 200

Within = str | Sequence[str] | Sequence[float]
"""Country codes such as `"DE,AT"` or `["DE", "AT"]`, or a box of south, west, north, east."""


class Sites(NamedTuple):
    """The tree's nodes, so that site i is node i, and then each further kind of evidence's own points."""

    position: np.ndarray
    """Latitude and longitude, in whole `UNITS_PER_DEGREE`."""
    xyz_km: np.ndarray
    node: np.ndarray
    """The cell that holds the site, or that is nearest."""
    label: np.ndarray
    scales_km: np.ndarray

    def degrees(self, sites: np.ndarray | slice) -> np.ndarray:
        return self.position[sites] / UNITS_PER_DEGREE


class OwnSites(NamedTuple):
    """The points that one kind of evidence adds to a model."""

    degrees: np.ndarray = np.zeros((0, 2))
    node: np.ndarray | None = None
    """Default: the leaf of the nearest training point."""
    place: np.ndarray | None = None
    """Their rows in the gazetteer, if they are its places. Other points are named after a town nearby."""


class SiteRange(NamedTuple):
    first: int
    stop: int


def scales_km(tree: Tree) -> np.ndarray:
    """From a town's size to the corpus's spread, and finer for a corpus that is less than a continent wide."""
    widest = float(np.clip(tree.spread_km[0], _LEAST_WIDEST_KM, _WIDEST_KM))
    return np.geomspace(min(_FINEST_KM, widest / _LEAST_RATIO), widest, N_SCALES)
