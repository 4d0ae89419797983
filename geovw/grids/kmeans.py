"""Grids from k-means on unit vectors, which has no trouble at the poles or the antimeridian."""

import warnings
from math import ceil

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from geovw.geo.sphere import to_vectors
from geovw.grids.tree import NO_BOX, Box, Split, grouped

_SAMPLE_PER_CLUSTER = 500
_ITERATIONS = 12


def kmeans_split(degrees: np.ndarray, *, bucket: float | None, sf: int, depth: int, leaf_documents: int) -> Split:
    """With a bucket, cells of level L hold about bucket / sf^(L - 1) documents.

    Without one, a parent has up to `sf` children, until cells hold about `leaf_documents`.
    """
    vectors = to_vectors(degrees)

    def split(rows: np.ndarray, _box: Box, level: int) -> list[tuple[np.ndarray, Box]]:
        if level == depth:
            return []
        k = ceil(len(rows) * sf**level / bucket) if bucket else min(sf, ceil(len(rows) / leaf_documents))
        return _as_children(_clusters(rows, vectors, k))

    return split


def city_split(city_degrees: np.ndarray, city: np.ndarray, *, sf: int, depth: int) -> Split:
    """Leaves are cities. Above them, `depth` - 1 levels at most group the cities `sf` ways, by their documents."""
    vectors = to_vectors(city_degrees)[city]

    def split(rows: np.ndarray, _box: Box, level: int) -> list[tuple[np.ndarray, Box]]:
        cities = grouped(rows, city[rows])
        regions = _clusters(rows, vectors, sf) if level < depth - 1 and len(cities) > 2 * sf else []
        return _as_children(regions if len(regions) > 1 else cities)

    return split


def _as_children(groups: list[np.ndarray]) -> list[tuple[np.ndarray, Box]]:
    return [(rows, NO_BOX) for rows in groups] if len(groups) > 1 else []


def _clusters(rows: np.ndarray, vectors: np.ndarray, k: int) -> list[np.ndarray]:
    if k < 2:
        return [rows]
    # Centring keeps the distances within one town clear of rounding error.
    points = vectors[rows] - vectors[rows[0]]
    sample = points[:: ceil(len(rows) / (k * _SAMPLE_PER_CLUSTER))]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        centres, _ = kmeans2(sample, _seeds(sample, k), iter=_ITERATIONS, minit="matrix", check_finite=False)
    return grouped(rows, vq(points, centres, check_finite=False)[0])


def _seeds(points: np.ndarray, k: int) -> np.ndarray:
    """k-means++. SciPy's own takes time quadratic in k, and fails where there are fewer than k distinct points."""
    chosen = [len(points) // 2]
    squares = np.full(len(points), np.inf)
    for draw in np.random.default_rng(0).random(k - 1):
        squares = np.minimum(squares, np.square(points - points[chosen[-1]]).sum(axis=1))
        running = np.cumsum(squares)
        if running[-1] == 0:
            break
        chosen.append(int(np.searchsorted(running, draw * running[-1], side="right")))
    return points[chosen]
