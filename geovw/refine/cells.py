"""The first evidence of every model: its most probable cells."""

import numpy as np

from geovw.decode.beam import Weights, log_probabilities, search
from geovw.decode.language import LanguageModels, rank_cells, score_cells
from geovw.features.vectors import Vectors, Weighting, weigh
from geovw.features.vocabulary import Bags
from geovw.grids.tree import Tree
from geovw.refine.evidence import Pool, Proposal, Query, support
from geovw.refine.sites import Sites

_LEAST_LOG_P = -24


class Hierarchy:
    """Ranks cells by logistic regression."""

    def __init__(self, tree: Tree, weights: Weights, weighting: Weighting, beam: int) -> None:
        self.tree, self.weights, self.weighting, self.beam = tree, weights, weighting, beam

    def read(self, bags: Bags) -> Vectors:
        return weigh(bags, self.weighting)

    def rank(self, vectors: Vectors, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
        return search(self.tree, self.weights, vectors, allowed, self.beam, n_out)

    def scores(self, vectors: Vectors, nodes: np.ndarray) -> np.ndarray:
        return log_probabilities(self.tree, self.weights, vectors, nodes)


class Language:
    """Ranks cells by Naive Bayes or KL divergence."""

    def __init__(self, tree: Tree, models: LanguageModels) -> None:
        self.tree, self.models = tree, models

    def read(self, bags: Bags) -> Bags:
        return bags

    def rank(self, bags: Bags, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
        return rank_cells(self.models, bags, allowed, n_out)

    def scores(self, bags: Bags, nodes: np.ndarray) -> np.ndarray:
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
        self._support_km = sites.scales_km[2:4].tolist() if refined else []
        if refined:
            self.columns |= {"cell_log_p": 0.0, "cells_near": 0.0, "cells_around": 0.0, "point_log_documents": -0.5}

    def propose(self, query: Query, earlier: list[Proposal]) -> Proposal:
        reading = self.ranker.read(query.bags)
        node, log_p = self.ranker.rank(reading, query.region.has_node, self.n_slots)  # type: ignore[arg-type]
        found = node >= 0
        # Relative to the cells found, so that probabilities inside a small region look like any others.
        log_total = np.logaddexp.reduce(log_p, axis=1, where=found, initial=-np.inf, keepdims=True)
        log_p -= log_total
        site = np.where(found, query.region.node_site[node], np.int32(-1))
        return Proposal(site, self._width_km[node], log_p, (reading, node, log_total))

    def describe(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        reading, node, log_total = proposal.notes
        out[0, :, own] = proposal.strength
        if pool.site.shape[1] > own.stop:
            others = pool.site[:, own.stop :]
            other_nodes = np.where(others >= 0, self.sites.node[others], np.int32(-1))
            out[0, :, own.stop :] = self.ranker.scores(reading, other_nodes) - log_total
            node = np.hstack([node, other_nodes])
        np.clip(out[0], _LEAST_LOG_P, 0, out=out[0])
        out[1], out[2], out[3] = self._log_documents[node], self._log_width[node], out[0, :, :1]
        if self._support_km:
            out[4, :, own] = out[0, :, own]
            chance = np.exp(out[0, :, own])
            for column, scale_km in enumerate(self._support_km, 5):
                out[column] = np.log(support(pool.xyz_km, self.sites.xyz_km, proposal.site, chance, scale_km) + 1e-4)
            out[7, :, own.stop :] = out[1, :, own.stop :]
