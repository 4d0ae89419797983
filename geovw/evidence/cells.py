"""The first evidence of every model: its most probable cells."""

import numpy as np

from geovw.decode.beam import log_probabilities, search
from geovw.decode.language import rank_cells, score_cells
from geovw.evidence.base import Pool, Proposal, Query, support
from geovw.evidence.sites import Sites
from geovw.features.vectors import Vectors, Weighting, weigh
from geovw.features.vocabulary import Bags
from geovw.grids.tree import Tree
from geovw.runtime.compiled import kernel
from geovw.training.parameters import LanguageModels, Weights

_LEAST_LOG_P = -24
# Finer probabilities inside so unlikely a cell double the time of a prediction and do not improve it.
_LOG_P_WORTH_DIVIDING = -6


class Hierarchy:
    """Ranks cells by logistic regression."""

    def __init__(self, tree: Tree, weights: Weights, weighting: Weighting, beam: int) -> None:
        self.tree, self.weights, self.weighting, self.beam = tree, weights, weighting, beam

    def read(self, bags: Bags) -> Vectors:
        return weigh(bags, self.weighting)

    def rank(self, vectors: Vectors, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
        return search(self.tree, self.weights, vectors, allowed, self.beam, n_out)

    def scores(self, vectors: Vectors, nodes: np.ndarray, floors: np.ndarray | None = None) -> np.ndarray:
        floors = np.full(len(nodes), -np.inf, np.float32) if floors is None else floors
        return log_probabilities(self.tree, self.weights, vectors, nodes, floors)


class Language:
    """Ranks cells by Naive Bayes or KL divergence."""

    def __init__(self, tree: Tree, models: LanguageModels) -> None:
        self.tree, self.models = tree, models

    def read(self, bags: Bags) -> Bags:
        return bags

    def rank(self, bags: Bags, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
        return rank_cells(self.models, bags, allowed, n_out)

    def scores(self, bags: Bags, nodes: np.ndarray, floors: np.ndarray | None = None) -> np.ndarray:
        out, scores = np.empty(nodes.shape, np.float32), np.empty(len(self.tree.parent), np.float32)
        for document, wanted in enumerate(nodes):
            score_cells(self.models, bags, document, scores)
            out[document] = scores[wanted]
        return out


class Cells:
    def __init__(self, ranker: Hierarchy | Language, sites: Sites, *, refined: bool) -> None:
        self.ranker, self.sites, self.n_slots = ranker, sites, 24 if refined else 8
        tree = ranker.tree
        self._width_km = np.maximum(tree.spread_km, np.float32(sites.scales_km[0]))
        self._log_documents, self._log_width = np.log(tree.n_documents.astype(np.float32)), np.log(self._width_km)
        self.columns = {"log_p": 0.7, "log_documents": 0.0, "log_width": 0.0, "best_log_p": 0.0}
        self._refined = refined
        if refined:
            self.columns |= {"cell_log_p": 0.0, "point_log_documents": -0.5, "cells_near": 0.0, "cells_around": 0.0}

    def propose(self, query: Query, earlier: list[Proposal]) -> Proposal:
        reading = self.ranker.read(query.bags)
        node, log_p = self.ranker.rank(reading, query.region.has_node, self.n_slots)  # type: ignore[arg-type]
        site, log_total = _normalised(node, log_p, query.region.node_site)
        return Proposal(site, self._width_km[node], log_p, (reading, node, log_total))

    def describe(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        (reading, node, log_total), log_p = proposal.notes, proposal.strength
        if pool.site.shape[1] > own.stop:
            others = pool.site[:, own.stop :]
            other_nodes = np.where(others >= 0, self.sites.node[others], np.int32(-1))
            scores = self.ranker.scores(reading, other_nodes, log_total + _LOG_P_WORTH_DIVIDING)
            node = np.concatenate([node, other_nodes], axis=1)
            log_p = np.concatenate([log_p, scores - log_total[:, None]], axis=1)
        _describe(node, log_p, own.stop, self._log_documents, self._log_width, out)
        if self._refined:
            sites, chance = self.sites, np.exp(proposal.strength)
            out[6:] = np.log(support(pool.xyz_km, sites.xyz_km, proposal.site, chance, sites.scales_km[2:4]) + 1e-4)


@kernel
def _normalised(node: np.ndarray, log_p: np.ndarray, node_site: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make `log_p` relative to the cells found, so that probabilities inside a small region look like any others.

    Returns the cells' sites, and what was taken from each document's `log_p`.
    """
    site, log_total = np.full(node.shape, -1, np.int32), np.empty(len(node), np.float32)
    for document in range(len(node)):
        total = 0.0
        for slot in range(node.shape[1]):
            if node[document, slot] >= 0:
                site[document, slot] = node_site[node[document, slot]]
                total += np.exp(np.float64(log_p[document, slot]))
        log_total[document] = np.log(max(total, 1e-300))
        for slot in range(node.shape[1]):
            log_p[document, slot] = (
                log_p[document, slot] - log_total[document] if node[document, slot] >= 0 else -np.inf
            )
    return site, log_total


@kernel
def _describe(
    node: np.ndarray, log_p: np.ndarray, n_own: int, log_documents: np.ndarray, log_width: np.ndarray, out: np.ndarray
) -> None:
    for document in range(len(node)):
        for slot in range(node.shape[1]):
            out[0, document, slot] = min(max(log_p[document, slot], _LEAST_LOG_P), 0)
            out[1, document, slot] = log_documents[node[document, slot]]
            out[2, document, slot] = log_width[node[document, slot]]
            out[3, document, slot] = out[0, document, 0]
            if len(out) > 4 and slot < n_own:
                out[4, document, slot] = out[0, document, slot]
            elif len(out) > 4:
                out[5, document, slot] = out[1, document, slot]
