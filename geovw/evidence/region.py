"""Confining answers to a region."""

from typing import NamedTuple

import numpy as np

from geovw.errors import GeovwError
from geovw.evidence.labels import SiteLabels
from geovw.evidence.sites import Sites, Within
from geovw.geo.borders import Borders
from geovw.grids.tree import Tree


class Box(NamedTuple):
    south: float
    west: float
    north: float
    east: float

    def holds(self, degrees: np.ndarray) -> np.ndarray:
        lat, lon = degrees.T
        past_west, short_of_east = self.west <= lon, lon <= self.east
        across = past_west & short_of_east if self.west <= self.east else past_west | short_of_east
        return (self.south <= lat) & (lat <= self.north) & across


class Countries(NamedTuple):
    borders: Borders
    has_territory: np.ndarray

    def holds(self, degrees: np.ndarray) -> np.ndarray:
        return self.has_territory[self.borders.territories(degrees)]


class Region(NamedTuple):
    """Where answers may lie."""

    has_site: np.ndarray
    has_node: np.ndarray
    node_site: np.ndarray
    """For each node of the region: its own site, or if that is outside, one of its sites that is inside."""
    area: Box | Countries | None = None

    @property
    def is_everywhere(self) -> bool:
        return self.area is None

    def holds(self, degrees: np.ndarray) -> np.ndarray:
        """For points that are no sites."""
        return np.ones(len(degrees), bool) if self.area is None else self.area.holds(degrees)

    @classmethod
    def everywhere(cls, sites: Sites, tree: Tree) -> "Region":
        nodes = np.arange(len(tree.parent), dtype=np.int32)
        return cls(np.ones(len(sites.node), bool), np.ones(len(nodes), bool), nodes)

    @classmethod
    def within(cls, within: Within, sites: Sites, labels: SiteLabels, tree: Tree) -> "Region":
        area = _parse(within, labels.borders)
        # By its label, a town on a border stays in its own country.
        inside = (
            area.holds(sites.degrees(slice(None))) if isinstance(area, Box) else area.has_territory[labels.territory]
        )
        # A parent's own site does not count, since the search must be able to reach a leaf.
        members = np.flatnonzero(inside & (tree.n_children[sites.node] == 0))
        if not len(members):
            raise GeovwError(f"The model knows no place within {within!r}.")
        node_site = np.full(len(tree.parent), -1, np.int32)
        nodes, first = np.unique(sites.node[members], return_index=True)
        node_site[nodes] = members[first]
        for level in range(tree.level[-1], 0, -1):
            nodes = np.flatnonzero((tree.level == level) & (node_site >= 0))
            nodes = nodes[np.argsort(-tree.n_documents[nodes], kind="stable")]
            parents, first = np.unique(tree.parent[nodes], return_index=True)
            node_site[parents] = np.where(inside[parents], parents, node_site[nodes[first]])
        return cls(inside, node_site >= 0, node_site, area)


def _parse(within: Within, borders: Borders) -> Box | Countries:
    items = [str(item).strip().upper() for item in (within.split(",") if isinstance(within, str) else within)]
    if items and all(len(item) == 2 and item.isascii() and item.isalpha() for item in items):
        country = borders.code.astype("S2").astype(str)
        if unknown := sorted(set(items) - set(country)):
            raise GeovwError(f"within: {unknown[0]} is not a country's ISO code. The United Kingdom, for one, is GB.")
        return Countries(borders, np.isin(country, items))
    try:
        south, west, north, east = map(float, items)
    except ValueError:
        south = west = north = east = np.nan
    if not (-90 <= south < north <= 90 and abs(west) <= 180 and abs(east) <= 180):
        raise GeovwError(f"within: {within!r} is neither country codes (DE,AT) nor a box (south,west,north,east).")
    return Box(south, west, north, east)
