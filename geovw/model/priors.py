"""Bringing in what the user knows of their texts: that they lie within a region, or together."""

from collections import Counter

import numpy as np

from geovw.blend.combiner import Candidates
from geovw.blend.scales import AROUND, NEAR
from geovw.evidence.area import Area
from geovw.evidence.region import Region
from geovw.evidence.sites import Sites
from geovw.geo.sphere import EARTH_RADIUS_KM, to_vectors
from geovw.grids.tree import Tree

SURE = 0.7
"""The confidence from which an answer tells where its collection lies."""
# A region is taken on trust this far, for a text that gives no sign either way.
_TRUST_IN_REGION = 1 / 3
# A text's few candidates are a rough sample of its chances, and a smaller share than this is no sign.
_NOISE_SHARE = 0.1
_CROWD_KM, _CROWD_SHARE, _LEAST_CROWD, _LEAST_UNSURE_SHARE = 1000, 0.8, 20, 0.1


def chance_within(region: Region, tree: Tree, free: Candidates, free_mass: np.ndarray) -> np.ndarray:
    """Each document's chance of lying in the region that the user named, from its mass when it may lie anywhere.

    By Bayes's rule, the trust in the region is multiplied by how much the text itself raises the region's chance.
    """
    leaves = tree.leaves
    usual = np.average(region.has_site[leaves], weights=tree.n_documents[leaves])
    by_slot = free_mass.sum(axis=1)
    given = np.minimum((by_slot * region.has_site[free.site]).sum(axis=1) + (1 - by_slot.sum(axis=1)) * usual, 1)
    trust = _TRUST_IN_REGION + (1 - _TRUST_IN_REGION) * usual
    inside = trust * (given + _NOISE_SHARE) / (usual + _NOISE_SHARE)
    # This is (1 - trust) (1 - given) / (1 - usual), in a form that holds for a region which covers the whole corpus.
    outside = (1 - _TRUST_IN_REGION) * (1 - given)
    return inside / (inside + outside)


def in_area(
    area: Area, sites: Sites, candidates: Candidates, mass: np.ndarray, strangeness: np.ndarray
) -> tuple[Candidates, np.ndarray]:
    """Weigh the mass by the area. Its busiest spots become candidates, with the mass that no name accounts for."""
    unnamed = strangeness * np.maximum(1 - candidates.standalone_mass.sum(axis=(1, 2)), 0)
    of_modes = np.zeros((len(mass), mass.shape[1], len(area.mode_site)), np.float32)
    of_modes[:, NEAR] = of_modes[:, AROUND] = unnamed[:, None] * area.mode_share / 2
    lost = np.maximum(1 - mass.sum(axis=(1, 2)), 0)
    elsewhere = np.maximum(lost - unnamed * area.mode_share.sum(), 0)
    mass = np.concatenate([mass * area.factor[candidates.site][:, None], of_modes], axis=2)
    mass /= (mass.sum(axis=(1, 2)) + elsewhere)[:, None, None]

    def with_modes(of_candidates: np.ndarray, values: np.ndarray, axis: int) -> np.ndarray:
        values = np.broadcast_to(values.astype(of_candidates.dtype), (len(mass), *values.shape))
        return np.concatenate([of_candidates, values], axis=axis)

    return candidates._replace(
        site=with_modes(candidates.site, area.mode_site, 1),
        offset_km=with_modes(candidates.offset_km, np.zeros((len(area.mode_site), 3)), 1),
        xyz_km=with_modes(candidates.xyz_km, sites.xyz_km[area.mode_site].T, 2),
    ), mass


class Crowding:
    """Notices, in constant memory, that a stream's sure answers lie together while many others are unsure."""

    def __init__(self) -> None:
        self._n_sure_by_degree, self._n_answers = Counter[tuple[float, float]](), 0

    def add(self, lat: np.ndarray, lon: np.ndarray, confidence: np.ndarray) -> None:
        sure = (confidence >= SURE) & ~np.isnan(lat)
        self._n_sure_by_degree.update(zip(lat[sure].round().tolist(), lon[sure].round().tolist(), strict=True))
        self._n_answers += int((~np.isnan(confidence)).sum())

    def spread_km(self) -> float | None:
        """The distance from their centre that holds most sure answers, if that makes them a crowd.

        It is a quantile, since a few namesakes on other continents would swamp a mean.
        """
        if not _LEAST_CROWD <= self._n_sure_by_degree.total() <= (1 - _LEAST_UNSURE_SHARE) * self._n_answers:
            return None
        vectors = to_vectors(np.array(list(self._n_sure_by_degree)))
        counts = np.array(list(self._n_sure_by_degree.values()))
        centre = counts @ vectors
        km = EARTH_RADIUS_KM * np.arctan2(np.linalg.norm(np.cross(vectors, centre), axis=1), vectors @ centre)
        spread_km = np.quantile(km, _CROWD_SHARE, weights=counts, method="inverted_cdf")
        return float(spread_km) if spread_km < _CROWD_KM else None
