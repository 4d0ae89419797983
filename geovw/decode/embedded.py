"""Ranking a flat grid's cells by a softmax over averaged embeddings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from geovw.features.vectors import Weighting, weigh
from geovw.features.vocabulary import Bags
from geovw.grids.tree import Tree
from geovw.runtime.store import load
from geovw.training.embedding import by_field
from geovw.training.parameters import Embeddings

_ROWS_AT_ONCE = 256


class Embedded:
    def __init__(self, folder: Path, tree: Tree) -> None:
        self.model, self.weighting = load(folder, "embeddings", Embeddings), load(folder, "weighting", Weighting)
        self._n_fields = self.model.weight.shape[1] // self.model.embedding.shape[1]

    def read(self, bags: Bags) -> np.ndarray:
        """Each document's fields, embedded and joined."""
        words = by_field(weigh(bags, self.weighting), self.model.field, self._n_fields)
        return (words @ self.model.embedding).reshape(-1, self.model.weight.shape[1])

    def _log_p(self, hidden: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Some documents at a time, with their `(documents, nodes)` log probabilities. The root's is 0."""
        for first in range(0, len(hidden), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            cells = log_softmax(hidden[some] @ self.model.weight.T + self.model.bias, axis=1)
            yield some, np.pad(cells, ((0, 0), (1, 0)))

    def rank(self, hidden: np.ndarray, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
        nodes, log_ps = np.full((len(hidden), n_out), -1, np.int32), np.zeros((len(hidden), n_out), np.float32)
        cells = 1 + np.flatnonzero(allowed[1:])
        n_found = min(n_out, len(cells))
        for some, log_p in self._log_p(hidden):
            best = cells[np.argpartition(-log_p[:, cells], np.arange(n_found), axis=1)[:, :n_found]]
            nodes[some, :n_found], log_ps[some, :n_found] = best, np.take_along_axis(log_p, best, axis=1)
        return nodes, log_ps

    def scores(self, hidden: np.ndarray, nodes: np.ndarray, floors: np.ndarray | None = None) -> np.ndarray:
        found = np.empty(nodes.shape, np.float32)
        for some, log_p in self._log_p(hidden):
            found[some] = np.take_along_axis(log_p, nodes[some], axis=1)
        return found

    def log_lift(self, features: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """What each feature adds to its node's score, beyond what it adds to the usual cell's."""
        by_fields = self.model.weight.reshape(len(self.model.bias), self._n_fields, -1)
        field = self.model.field[features]
        towards = by_fields[nodes - 1, field] - by_fields.mean(axis=0)[field]
        return (self.model.embedding[features] * towards).sum(axis=1)

    def ranked_levels(self, bags: Bags) -> list[np.ndarray]:
        ((_, log_p),) = self._log_p(self.read(bags))
        return [1 + np.argsort(-log_p[0, 1:], kind="stable")]
