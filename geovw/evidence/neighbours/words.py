"""Where each word was used in training, and how much that favours a candidate."""

from typing import NamedTuple

import numpy as np

from geovw.evidence.base import Pool
from geovw.evidence.sites import Sites
from geovw.features.vectors import Vectors
from geovw.runtime.compiled import kernel

VALUE_UNIT = 2**-16
# How many of a word's documents stand for where it is used.
_WITNESSES = 24
_LEAST_LIFT = -12


class Index(NamedTuple):
    """For each feature: the training points that have it, ascending, with its weight in each."""

    start: np.ndarray
    point: np.ndarray
    value: np.ndarray
    """In `VALUE_UNIT`s."""
    density: np.ndarray
    """`(3, nodes)`: the share of all training points that lie about each cell, at each scale of the word evidence."""
    query_features: int


def word_reach_km(scales_km: np.ndarray) -> np.ndarray:
    return (4 * scales_km[1:4]).astype(np.float32)


@kernel
def closeness(squared_km: np.float32, inverse_squared_reach: np.float32) -> np.float32:
    """Falls from 1 to 0 at the reach. It needs no division, as it runs for every word's document and candidate."""
    left = max(np.float32(1) - squared_km * inverse_squared_reach, np.float32(0))
    return left * left


@kernel
def word_lift(index: Index, vectors: Vectors, sites: Sites, pool: Pool, reach_km: np.ndarray, out: np.ndarray) -> None:
    """Naive Bayes without cells: the sum over words of log(share of the word's points nearby / share of all points).

    The first three columns of `out`, one a reach, add one to the points found and expected, so that a chance meeting
    says little. The last three trust even a single point, and weigh each word by its rarity. All are relative to the
    best candidate.
    """
    n_documents, _, n_slots = pool.xyz_km.shape
    points, one = sites.xyz_km[sites.first_point : sites.first_place], np.float32(1)
    lift, density = np.empty((6, n_slots), np.float32), np.empty((3, n_slots), np.float32)
    nearby = np.empty((3, n_slots), np.float32)
    at, near, around = nearby[0], nearby[1], nearby[2]
    inverse_at, inverse_near, inverse_around = one / reach_km[0] ** 2, one / reach_km[1] ** 2, one / reach_km[2] ** 2
    for document in range(n_documents):
        xs, ys, zs = pool.xyz_km[document, 0], pool.xyz_km[document, 1], pool.xyz_km[document, 2]
        for scale in range(3):
            for slot in range(n_slots):
                density[scale, slot] = index.density[scale, sites.node[pool.site[document, slot]]]
        lift[:] = 0
        for entry in range(vectors.start[document], vectors.start[document + 1]):
            first, last = index.start[vectors.feature[entry]], index.start[vectors.feature[entry] + 1]
            nearby[:] = 0
            # Points are in the order of their leaves, so every n-th is a sample spread fairly over the map.
            n = min(last - first, _WITNESSES)
            for witness in range(n):
                point = index.point[first + (2 * witness + 1) * (last - first) // (2 * n)]
                x, y, z = points[point, 0], points[point, 1], points[point, 2]
                for slot in range(n_slots):
                    squared = (xs[slot] - x) ** 2 + (ys[slot] - y) ** 2 + (zs[slot] - z) ** 2
                    at[slot] += closeness(squared, inverse_at)
                    near[slot] += closeness(squared, inverse_near)
                    around[slot] += closeness(squared, inverse_around)
            pseudo, value, count = np.float32(1 + n / 4), vectors.value[entry], np.float32(n)
            inverse = one / (count + pseudo)
            for scale in range(3):
                cautious, trusting, found, share = lift[scale], lift[3 + scale], nearby[scale], density[scale]
                for slot in range(n_slots):
                    cautious[slot] += _rough_log((found[slot] + one) / (count * share[slot] + one))
                    trusting[slot] += value * _rough_log((pseudo + found[slot] / share[slot]) * inverse)
        # Words are far from independent, so the plain sum counts for less in a longer text.
        softening = 1 / np.sqrt(1 + (vectors.start[document + 1] - vectors.start[document]) / 4)
        for column in range(6):
            greatest = -np.inf
            for slot in range(n_slots):
                if pool.site[document, slot] >= 0:
                    greatest = max(greatest, lift[column, slot])
            for slot in range(n_slots):
                behind = (lift[column, slot] - greatest) * (softening if column < 3 else 1)
                out[column, document, slot] = min(max(behind, _LEAST_LIFT), 0)


@kernel
def _rough_log(value: np.float32) -> np.float32:
    """The logarithm within 0.05, read off the bits, so that a loop can take many at once."""
    bits = np.float32(np.float32(value).view(np.int32))
    return (bits * np.float32(2**-23) - np.float32(126.957)) * np.float32(np.log(2))
