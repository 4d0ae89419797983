"""Evidence from the training documents that share the text's rarer words."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from geovw.blend.scales import MIDDLE_SCALES, ON
from geovw.evidence.base import Evidence, Pool, Proposal, Query, SharedParts, Training, support
from geovw.evidence.neighbours.index import Index, build_index, most_similar
from geovw.evidence.neighbours.words import WordConstants, lift_around, point_density, word_lift
from geovw.evidence.sites import OwnSites, scales_km
from geovw.features.vectors import Weighting, weigh
from geovw.geo.sphere import EARTH_RADIUS_KM, to_vectors
from geovw.runtime.compiled import kernel, numbered
from geovw.runtime.store import load, save

_COLUMNS = {
    **{"is_neighbour": -1.0, "similarity": 2.0, "relative_similarity": 2.0, "best_similarity": 0.0, "log_words": 0.0},
    **{"neighbours_at": 0.0, "neighbours_near": 0.1, "neighbours_around": 0.1},
    **{"words_at": 0.4, "words_near": 0.6, "words_around": 0.6},
    **{"rare_words_at": 0.1, "rare_words_near": 0.1, "rare_words_around": 0.1},
}
COLUMN = numbered(_COLUMNS)
# Features of the whole corpus to index, and to look up. In a small corpus every word counts, and all are quickly read.
_INDEX_BUDGET, _LEAST_INDEXED = 3_000_000, 48
_QUERY_BUDGET, _LEAST_QUERIED, _MOST_QUERIED = 1_000_000, 24, 400
_LEAD_WEIGHT = 2.0
# `closeness` ends at its reach, whereas a scale is where `support` has only fallen to a quarter.
_REACH_PER_SCALE = 4


class NeighbourConstants(NamedTuple):
    n_slots: int = 32
    max_postings: int = 500
    """A feature that more documents have does not find neighbours."""
    vote_power: float = 3.0
    """A neighbour's vote is its share of the best one's similarity, to this power."""
    width_per_spread: float = 0.5
    """A similar document pins a text down more closely than its cell does."""
    least_support: float = 0.01


class Neighbours(Evidence):
    columns = _COLUMNS

    @classmethod
    def learn(cls, training: Training, folder: Path) -> OwnSites:
        (tree, layout), degrees = training.grid, training.training_degrees()
        n_indexed = max(_INDEX_BUDGET // len(degrees), _LEAST_INDEXED)
        n_queried = int(np.clip(_QUERY_BUDGET // len(degrees), _LEAST_QUERIED, _MOST_QUERIED))
        weighting = Weighting.of("similarity", n_indexed, _LEAD_WEIGHT, has_users=training.has_users)
        words = WordConstants((_REACH_PER_SCALE * scales_km(tree)[MIDDLE_SCALES]).astype(np.float32))
        own = OwnSites(degrees[layout.order], layout.leaf[layout.order])
        nodes, points = (
            (EARTH_RADIUS_KM * to_vectors(each)).astype(np.float32) for each in (layout.medoid, own.degrees)
        )
        density, vectors = point_density(nodes.T.copy(), points, words.reach_km), training.training_vectors(weighting)
        save(folder, "index", build_index(vectors, training.vocabulary.size, layout.order, density, n_queried))
        save(folder, "similarity", weighting)
        save(folder, "neighbours", NeighbourConstants())
        save(folder, "words", words)
        return own

    def __init__(self, parts: SharedParts, own_sites: slice) -> None:
        super().__init__(parts, own_sites)
        self.index, self._words = load(parts.folder, "index", Index), load(parts.folder, "words", WordConstants)
        self.constants = load(parts.folder, "neighbours", NeighbourConstants)
        self._weighting = load(parts.folder, "similarity", Weighting)._replace(max_features=self.index.query_features)
        width_km = parts.tree.spread_km * self.constants.width_per_spread
        self._width_km = np.maximum(width_km, np.float32(self.sites.scales_km[ON]))

    def propose(self, query: Query, earlier: dict[str, Proposal]) -> Proposal:
        vectors, own, constants = weigh(query.bags, self._weighting), self.own_sites, self.constants
        site, similarity = most_similar(
            self.index, vectors, query.region.has_site[own], own.start, constants.n_slots, constants.max_postings
        )
        return Proposal(site, self._width_km[self.sites.node[site]], similarity, vectors)

    def add_columns(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        sites, vectors = self.sites, proposal.notes
        votes = _describe_similarity(proposal.strength, vectors.start, own.start, self.constants.vote_power, out)
        nearby = support(pool.xyz_km, sites.xyz_km, proposal.site, votes, sites.scales_km[MIDDLE_SCALES])
        nearby = np.log(nearby + self.constants.least_support)
        out[COLUMN.neighbours_at], out[COLUMN.neighbours_near], out[COLUMN.neighbours_around] = nearby
        cautious, trusting = word_lift(self.index, vectors, sites.xyz_km[self.own_sites], pool, sites.node, self._words)
        out[COLUMN.words_at], out[COLUMN.words_near], out[COLUMN.words_around] = cautious
        out[COLUMN.rare_words_at], out[COLUMN.rare_words_near], out[COLUMN.rare_words_around] = trusting

    def log_lift(self, features: np.ndarray, sites: np.ndarray) -> np.ndarray:
        points_km, xyz_km = self.sites.xyz_km[self.own_sites], self.sites.xyz_km[sites]
        return lift_around(self.index, features, points_km, xyz_km, self.sites.node[sites], self._words)


@kernel
def _describe_similarity(
    similarity: np.ndarray, start: np.ndarray, first_slot: int, vote_power: float, out: np.ndarray
) -> np.ndarray:
    """Fill the columns about `(documents, slots)` cosines, and return the votes, whose sum is at most 1 a document."""
    votes = np.empty_like(similarity)
    for document in range(len(similarity)):
        greatest, total = similarity[document, 0], 0.0
        for rank, cosine in enumerate(similarity[document]):
            relative, slot = cosine / greatest if greatest else 0.0, first_slot + rank
            out[COLUMN.is_neighbour, document, slot], out[COLUMN.similarity, document, slot] = 1, np.sqrt(cosine)
            out[COLUMN.relative_similarity, document, slot], votes[document, rank] = relative, relative**vote_power
            total += votes[document, rank]
        votes[document] /= max(total, 1)
        out[COLUMN.best_similarity, document, :] = np.sqrt(greatest)
        out[COLUMN.log_words, document, :] = np.log1p(start[document + 1] - start[document])
    return votes
