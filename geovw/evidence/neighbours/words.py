"""Where each word was used in training, and how much that favours a candidate: Naive Bayes without cells."""

from typing import NamedTuple

import numpy as np

from geovw.evidence.base import Pool
from geovw.evidence.neighbours.index import Index
from geovw.features.vectors import Vectors
from geovw.runtime.compiled import kernel, subroutine

N_REACHES = 3
_ONE = np.float32(1)
# A float's bits, read as a whole number, are nearly 2^23 (log2(x) + 127). A little less than 127 halves the error.
_LOG_PER_BIT, _LOG_OFFSET = np.float32(np.log(2) * 2**-23), np.float32(np.log(2) * 126.957)
_DENSITY_SAMPLE = 20_000
# These keep one stray document in an empty land from seeming a great crowd.
_IMAGINED_POINTS = 5


class WordConstants(NamedTuple):
    reach_km: np.ndarray
    """The three distances within which a word's use counts as at, near or around a candidate."""
    n_sampled: int = 24
    """How many of a word's documents stand for where it is used."""
    chance_share: float = 0.25
    """The share of those that a rare word's lift takes to be anywhere."""
    independent_words: float = 4.0
    """Words are far from independent, so in a text of more than this many their sum counts for less."""
    least_lift: float = -12.0


@kernel
def closeness(squared_km: np.float32, inverse_squared_reach: np.float32) -> np.float32:
    """(1 - (distance / reach)²)², or 0. It needs no division, as it runs for every word's document and candidate."""
    left = max(_ONE - squared_km * inverse_squared_reach, np.float32(0))
    return left * left


@subroutine
def _add_point(points_km: np.ndarray, point: int, positions: tuple, inverse: tuple, sums: tuple) -> None:
    """Add one of `(n, 3)` points' closeness to some positions (their xs, ys and zs) to each reach's sums."""
    (xs, ys, zs), (at, near, around) = positions, sums
    x, y, z = points_km[point, 0], points_km[point, 1], points_km[point, 2]
    for slot in range(len(at)):
        squared = (xs[slot] - x) ** 2 + (ys[slot] - y) ** 2 + (zs[slot] - z) ** 2
        at[slot] += closeness(squared, inverse[0])
        near[slot] += closeness(squared, inverse[1])
        around[slot] += closeness(squared, inverse[2])


@kernel
def _rows(three: np.ndarray) -> tuple:
    return three[0], three[1], three[2]


@kernel
def point_density(nodes_km: np.ndarray, points_km: np.ndarray, reach_km: np.ndarray) -> np.ndarray:
    """`(reaches, nodes)`: the mean closeness of `(n, 3)` points to each of `(3, nodes)` positions."""
    sample, inverse = points_km[:: int(np.ceil(len(points_km) / _DENSITY_SAMPLE))], _ONE / (reach_km * reach_km)
    density = np.full((N_REACHES, nodes_km.shape[1]), _IMAGINED_POINTS, np.float32)
    for point in range(len(sample)):
        _add_point(sample, point, _rows(nodes_km), _rows(inverse), _rows(density))
    return density / np.float32(len(sample))


@kernel
def word_lift(
    index: Index, vectors: Vectors, points_km: np.ndarray, pool: Pool, node: np.ndarray, constants: WordConstants
) -> tuple[np.ndarray, np.ndarray]:
    """Two `(reaches, documents, slots)` sums over words of log(its points nearby / those that chance would put there).

    The cautious sum adds one to both, so that a chance meeting says little. The trusting one believes even a single
    point, and weighs each word by its rarity. Both are relative to the best candidate. `node` is each site's cell.
    """
    (n_documents, n_slots), inverse = pool.site.shape, _rows(_ONE / (constants.reach_km * constants.reach_km))
    cautious, trusting = np.zeros((2, N_REACHES, n_documents, n_slots), np.float32)
    density, nearby = np.empty((N_REACHES, n_slots), np.float32), np.empty((N_REACHES, n_slots), np.float32)
    for document in range(n_documents):
        for reach in range(N_REACHES):
            for slot in range(n_slots):
                density[reach, slot] = index.density[reach, node[pool.site[document, slot]]]
        entries = range(vectors.start[document], vectors.start[document + 1])
        positions, sums = _rows(pool.xyz_km[document]), _rows(nearby)
        for entry in entries:
            first, last = index.start[vectors.feature[entry]], index.start[vectors.feature[entry] + 1]
            n, nearby[:] = min(last - first, constants.n_sampled), 0
            for draw in range(n):
                _add_point(points_km, _sampled(index, first, last, draw, n), positions, inverse, sums)
            pseudo, value, count = np.float32(1 + n * constants.chance_share), vectors.value[entry], np.float32(n)
            per_point = _ONE / (count + pseudo)
            for reach in range(N_REACHES):
                found, share = nearby[reach], density[reach]
                its_cautious, its_trusting = cautious[reach, document], trusting[reach, document]
                for slot in range(n_slots):
                    its_cautious[slot] += _rough_log((found[slot] + _ONE) / (count * share[slot] + _ONE))
                    its_trusting[slot] += value * _rough_log((pseudo + found[slot] / share[slot]) * per_point)
        softening = 1 / np.sqrt(1 + len(entries) / constants.independent_words)
        for reach in range(N_REACHES):
            _subtract_best(cautious[reach, document], pool.site[document], softening, constants.least_lift)
            _subtract_best(trusting[reach, document], pool.site[document], 1.0, constants.least_lift)
    return cautious, trusting


@kernel
def lift_around(
    index: Index,
    features: np.ndarray,
    points_km: np.ndarray,
    xyz_km: np.ndarray,
    node: np.ndarray,
    words: WordConstants,
) -> np.ndarray:
    """The cautious lift, at the widest reach, of each feature for its own one of `(n, 3)` positions."""
    out, inverse = np.empty(len(features), np.float32), _ONE / words.reach_km[-1] ** 2
    for term, feature in enumerate(features):
        first, last = index.start[feature], index.start[feature + 1]
        n, found = min(last - first, words.n_sampled), _ONE
        for draw in range(n):
            point, squared = _sampled(index, first, last, draw, n), np.float32(0)
            for axis in range(xyz_km.shape[1]):
                squared += (points_km[point, axis] - xyz_km[term, axis]) ** 2
            found += closeness(squared, inverse)
        out[term] = np.log(found / (1 + n * index.density[-1, node[term]]))
    return out


@subroutine
def _sampled(index: Index, first: int, last: int, draw: int, n: int) -> int:
    """Points are in the order of their leaves, so `n` even draws from some postings are spread fairly over the map."""
    return index.point[first + (2 * draw + 1) * (last - first) // (2 * n)]


@subroutine
def _subtract_best(lift: np.ndarray, site: np.ndarray, factor: float, least: float) -> None:
    greatest = -np.inf
    for slot in range(len(lift)):
        if site[slot] >= 0:
            greatest = max(greatest, lift[slot])
    for slot in range(len(lift)):
        lift[slot] = min(max((lift[slot] - greatest) * factor, least), 0)


@kernel
def _rough_log(value: np.float32) -> np.float32:
    """The logarithm within 0.05, read off the bits, so that a loop can take many at once."""
    return np.float32(np.float32(value).view(np.int32)) * _LOG_PER_BIT - _LOG_OFFSET
