"""Every point that a model can answer with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geovw.blend.scales import scales_for
from geovw.grids.tree import Tree

UNITS_PER_DEGREE = 100_000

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
    return scales_for(float(tree.spread_km[0]))
