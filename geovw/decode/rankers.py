"""The ways to rank cells, behind one interface."""

from pathlib import Path
from typing import Any

import numpy as np

from geovw.decode.beam import competitors, log_probabilities, path_weights, search
from geovw.decode.embedded import Embedded
from geovw.decode.language import rank_cells, score_cells
from geovw.features.vectors import Vectors, Weighting, weigh
from geovw.features.vocabulary import Bags
from geovw.grids.tree import Tree
from geovw.runtime.store import load
from geovw.training.parameters import LanguageModels, Weights


class Hierarchy:
    """Ranks cells by logistic regression."""

    def __init__(self, folder: Path, tree: Tree, beam: int) -> None:
        self.tree, self.beam = tree, beam
        self.weights, self.weighting = load(folder, "weights", Weights), load(folder, "weighting", Weighting)

    def read(self, bags: Bags) -> Vectors:
        return weigh(bags, self.weighting)

    def rank(self, vectors: Vectors, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
        return search(self.tree, self.weights, vectors, allowed, self.beam, n_out)

    def scores(self, vectors: Vectors, nodes: np.ndarray, floors: np.ndarray | None = None) -> np.ndarray:
        floors = np.full(len(nodes), -np.inf, np.float32) if floors is None else floors
        return log_probabilities(self.tree, self.weights, vectors, nodes, floors)

    def log_lift(self, features: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        return path_weights(self.tree, self.weights, features.astype(np.int32), nodes)

    def ranked_levels(self, bags: Bags) -> list[np.ndarray]:
        """For one document: the cells that compete at each level, best first. A leaf in the beam competes again."""
        levels: list[np.ndarray] = []
        while not levels or self.tree.n_children[levels[-1][: self.beam]].any():
            nodes, log_p = competitors(self.tree, self.weights, self.read(bags), self.beam, len(levels) + 1)
            levels.append(nodes[np.argsort(-log_p, kind="stable")])
        return levels


class Language:
    """Ranks cells by Naive Bayes or KL divergence."""

    def __init__(self, folder: Path, tree: Tree) -> None:
        self.tree, self.models = tree, load(folder, "language", LanguageModels)

    def read(self, bags: Bags) -> Bags:
        return bags

    def rank(self, bags: Bags, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
        return rank_cells(self.models, bags, allowed, n_out)

    def ranked_levels(self, bags: Bags) -> list[np.ndarray]:
        return [self.tree.leaves[np.argsort(-self.scores(bags, self.tree.leaves[None])[0], kind="stable")]]

    def scores(self, bags: Bags, nodes: np.ndarray) -> np.ndarray:
        scores = np.empty((len(nodes), len(self.tree.parent)), np.float32)
        for document, row in enumerate(scores):
            score_cells(self.models, bags, document, row)
        return np.take_along_axis(scores, nodes, axis=1)

    def log_lift(self, features: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        from scipy.sparse import csr_array

        models = self.models
        shape = len(models.feature_start) - 1, len(self.tree.parent)
        gains = csr_array((models.log_gain, models.cell.view(np.int32), models.feature_start), shape)
        return gains[features, nodes] + models.log_unseen[nodes] if len(features) else np.zeros(0)


class Prior:
    """Ranks cells by their sizes alone, for a model that has learned from no text."""

    def __init__(self, folder: Path, tree: Tree) -> None:
        self._log_share = np.log(tree.n_documents / tree.n_documents[0]).astype(np.float32)
        self._largest_first = tree.leaves[np.argsort(-tree.n_documents[tree.leaves], kind="stable")]

    def read(self, bags: Bags) -> Bags:
        return bags

    def rank(self, bags: Bags, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
        nodes, largest = np.full((len(bags.unknown_share), n_out), -1, np.int32), self._largest_first
        largest = largest[allowed[largest]][:n_out]
        nodes[:, : len(largest)] = largest
        return nodes, self._log_share[nodes]

    def scores(self, bags: Bags, nodes: np.ndarray, floors: np.ndarray | None = None) -> np.ndarray:
        return self._log_share[nodes]

    def log_lift(self, features: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        return np.zeros(len(features))

    def ranked_levels(self, bags: Bags) -> list[np.ndarray]:
        return [self._largest_first]


def open_ranker(folder: Path, settings: dict[str, Any], tree: Tree) -> Any:
    if settings["method"] == "lr":
        return Hierarchy(folder, tree, settings["beam"])
    return {"nb": Language, "kl": Language, "embedding": Embedded, "prior": Prior}[settings["method"]](folder, tree)
