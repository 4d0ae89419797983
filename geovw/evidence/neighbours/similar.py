"""Evidence from the training documents that share the text's rarer words."""

import numpy as np

from geovw.evidence.base import Pool, Proposal, Query, support
from geovw.evidence.neighbours.words import VALUE_UNIT, Index, word_lift, word_reach_km
from geovw.evidence.sites import Sites
from geovw.features.vectors import Vectors, Weighting, weigh
from geovw.grids.tree import Tree
from geovw.runtime.compiled import best, kernel

N_SLOTS = 32
# A feature that more documents have does not find neighbours.
_MAX_POSTINGS = 500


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
        sites, vectors = self.sites, proposal.notes
        votes = _describe_similarity(proposal.strength, vectors.start, own.start, out)
        out[5:8] = np.log(support(pool.xyz_km, sites.xyz_km, proposal.site, votes, sites.scales_km[1:4]) + 0.01)
        word_lift(self.index, vectors, sites, pool, self._reach_km, out[8:])


@kernel
def _describe_similarity(similarity: np.ndarray, start: np.ndarray, first_slot: int, out: np.ndarray) -> np.ndarray:
    """Fill the first five columns, and return the neighbours' votes, which favour the most similar."""
    votes = np.empty_like(similarity)
    for document in range(len(similarity)):
        greatest, total = similarity[document, 0], 0.0
        for rank in range(N_SLOTS):
            relative, slot = similarity[document, rank] / max(greatest, 1e-9), first_slot + rank
            out[0, document, slot], out[1, document, slot] = 1, np.sqrt(similarity[document, rank])
            out[2, document, slot], votes[document, rank] = relative, relative**3
            total += relative**3
        for rank in range(N_SLOTS):
            votes[document, rank] /= max(total, 1)
        out[3, document, :], out[4, document, :] = np.sqrt(greatest), np.log1p(start[document + 1] - start[document])
    return votes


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
