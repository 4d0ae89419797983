"""Evidence from the training documents that share the text's rarer words."""

from typing import NamedTuple

import numpy as np

from geovw.compiled import best, kernel
from geovw.features.vectors import Vectors, Weighting, weigh
from geovw.grids.tree import Tree
from geovw.refine.evidence import Pool, Proposal, Query, support
from geovw.refine.sites import Sites

N_SLOTS = 32
VALUE_UNIT = 2**-16
_WORD_SCALES = slice(1, 4)
# How many of a word's documents stand for where it is used.
_WITNESSES = 24
# A feature that more documents have does not find neighbours.
_MAX_POSTINGS = 500


class Index(NamedTuple):
    """For each feature: the training points that have it, ascending, with its weight in each."""

    start: np.ndarray
    point: np.ndarray
    value: np.ndarray
    """In `VALUE_UNIT`s."""
    density: np.ndarray
    """`(3, nodes)`: the share of all training points that lie about each cell, at each scale of the word evidence."""
    query_features: int


class Neighbours:
    def __init__(self, index: Index, weighting: Weighting, sites: Sites, tree: Tree) -> None:
        self.index, self.sites = index, sites
        self._weighting = weighting._replace(max_features=index.query_features)
        self._width_km = np.maximum(tree.spread_km / 2, np.float32(sites.scales_km[0]))
        self._reach_km = word_reach_km(sites.scales_km)
        self.columns = {
            "is_neighbour": -1.0,
            "similarity": 2.0,
            "relative_similarity": 2.0,
            "best_similarity": 0.0,
            "log_words": 0.0,
            "neighbours_at": 0.0,
            "neighbours_near": 0.1,
            "neighbours_around": 0.1,
            **{"words_at": 0.4, "words_near": 0.6, "words_around": 0.6},
            **{"rare_words_at": 0.1, "rare_words_near": 0.1, "rare_words_around": 0.1},
        }

    def propose(self, query: Query, earlier: list[Proposal]) -> Proposal:
        vectors = weigh(query.bags, self._weighting)
        first, last = self.sites.first_point, self.sites.first_place
        site, similarity = _most_similar(self.index, vectors, query.region.has_site[first:last], first)
        return Proposal(site, self._width_km[self.sites.node[site]], similarity, vectors)

    def describe(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        similarity, sites = proposal.strength, self.sites
        relative = similarity / np.maximum(similarity[:, :1], 1e-9)
        out[0, :, own], out[1, :, own], out[2, :, own] = 1, np.sqrt(similarity), relative
        n_words = np.diff(proposal.notes.start).astype(np.float32)[:, None]
        out[3], out[4] = np.sqrt(similarity[:, :1]), np.log1p(n_words)
        votes = relative**3
        votes /= np.maximum(votes.sum(axis=1, keepdims=True), 1)
        for column, scale_km in enumerate(sites.scales_km[1:4].tolist(), 5):
            out[column] = np.log(support(pool.xyz_km, sites.xyz_km, proposal.site, votes, scale_km) + 0.01)
        density = self.index.density[:, sites.node[pool.site]]
        points = sites.xyz_km[sites.first_point : sites.first_place]
        lift = _word_lift(self.index, proposal.notes, points, pool.xyz_km, density, self._reach_km)
        lift[:3] /= np.sqrt(1 + n_words / 4)
        lift -= lift.max(axis=2, keepdims=True, where=pool.site >= 0, initial=-1e9)
        np.clip(lift, -12, 0, out=out[8:])


def word_reach_km(scales_km: np.ndarray) -> np.ndarray:
    return (4 * scales_km[_WORD_SCALES]).astype(np.float32)


@kernel
def closeness(squared_km: np.float32, inverse_squared_reach: np.float32) -> np.float32:
    """Falls from 1 to 0 at the reach. It needs no division, as it runs for every word's document and candidate."""
    left = max(np.float32(1) - squared_km * inverse_squared_reach, np.float32(0))
    return left * left


@kernel
def _most_similar(index: Index, vectors: Vectors, allowed: np.ndarray, first_site: int) -> tuple:
    """The training points of greatest cosine, over the features that not too many documents have."""
    n_documents = len(vectors.start) - 1
    sites, similarity = np.full((n_documents, N_SLOTS), -1, np.int32), np.zeros((n_documents, N_SLOTS), np.float32)
    # A hash table rather than an array over all points, which one document's query would have to clear.
    most = min(index.query_features * _MAX_POSTINGS, len(allowed))
    points, totals, chosen = np.empty(most, np.int32), np.empty(most, np.float32), np.empty(N_SLOTS, np.int64)
    slots = np.empty(4 * most + 16, np.int32)
    for document in range(n_documents):
        entries = range(vectors.start[document], vectors.start[document + 1])
        n_postings = 0
        for entry in entries:
            length = index.start[vectors.feature[entry] + 1] - index.start[vectors.feature[entry]]
            n_postings += length if length <= _MAX_POSTINGS else 0
        bits = 4
        while 1 << bits < 2 * min(n_postings, most):
            bits += 1
        slots[: 1 << bits] = -1
        n = 0
        for entry in entries:
            first, last = index.start[vectors.feature[entry]], index.start[vectors.feature[entry] + 1]
            if last - first > _MAX_POSTINGS:
                continue
            value = vectors.value[entry] * np.float32(VALUE_UNIT)
            for posting in range(first, last):
                point = index.point[posting]
                slot = (point * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - bits)
                while slots[slot] >= 0 and points[slots[slot]] != point:
                    slot = (slot + 1) & ((1 << bits) - 1)
                if slots[slot] >= 0:
                    totals[slots[slot]] += value * index.value[posting]
                elif allowed[point]:
                    slots[slot], points[n], totals[n] = n, point, value * index.value[posting]
                    n += 1
        for rank in range(best(totals, n, N_SLOTS, chosen)):
            sites[document, rank] = first_site + points[chosen[rank]]
            similarity[document, rank] = totals[chosen[rank]]
    return sites, similarity


@kernel
def _word_lift(
    index: Index, vectors: Vectors, points: np.ndarray, pool: np.ndarray, density: np.ndarray, reach_km: np.ndarray
) -> np.ndarray:
    """Naive Bayes without cells: the sum over words of log(share of the word's points nearby / share of all points).

    The first three sums, one a scale, add one to the points found and expected, so that a chance meeting says little.
    The last three trust even a single point, and weigh each word by its rarity.
    """
    n_documents, _, n_slots = pool.shape
    lift, nearby = np.zeros((6, n_documents, n_slots), np.float32), np.empty((3, n_slots), np.float32)
    one = np.float32(1)
    at, near, around = nearby[0], nearby[1], nearby[2]
    inverse_at, inverse_near, inverse_around = np.float32(1) / reach_km**2
    for document in range(n_documents):
        xs, ys, zs = pool[document, 0], pool[document, 1], pool[document, 2]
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
                cautious, trusting = lift[scale, document], lift[3 + scale, document]
                found, share = nearby[scale], density[scale, document]
                for slot in range(n_slots):
                    cautious[slot] += _rough_log((found[slot] + one) / (count * share[slot] + one))
                    trusting[slot] += value * _rough_log((pseudo + found[slot] / share[slot]) * inverse)
    return lift


@kernel
def _rough_log(value: np.float32) -> np.float32:
    """The logarithm within 0.05, read off the bits, so that a loop can take many at once."""
    bits = np.float32(np.float32(value).view(np.int32))
    return (bits * np.float32(2**-23) - np.float32(126.957)) * np.float32(np.log(2))
