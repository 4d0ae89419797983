"""The features that a model knows, and documents as counts of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from geovw.features.extract import BIGRAM, FIELD_BITS, Hashed, Recipe, extract
from geovw.features.keys import Keys, find_all, index_keys
from geovw.features.tokens import Tokens
from geovw.runtime.compiled import kernel
from geovw.runtime.store import load, save

# The columns of a feature's saved scores.
IDF, CONCENTRATION = range(2)


class Statistics(NamedTuple):
    scores: np.ndarray
    """For each feature: inverse document frequency, then `concentration`."""
    n_documents: int
    n_entries: int
    """Distinct features, summed over the training documents."""


class Bags(NamedTuple):
    """Document d has entries `start[d]` to `start[d + 1]`, one for each distinct feature that the model knows."""

    start: np.ndarray
    feature: np.ndarray
    times: np.ndarray
    label: np.ndarray
    """The low byte of the feature's key: its kind and field."""
    idf: np.ndarray
    concentration: np.ndarray
    unknown_share: np.ndarray
    """For each document: the share of its distinct words that the model does not know."""


class Vocabulary(NamedTuple):
    recipe: Recipe
    keys: Keys
    statistics: Statistics

    @classmethod
    def of(
        cls, recipe: Recipe, keys: np.ndarray, frequency: np.ndarray, concentration: np.ndarray, n_documents: int
    ) -> "Vocabulary":
        """From ascending keys, and for each the number of training documents that have it and its concentration."""
        idf = np.log((1 + n_documents) / (1 + frequency)) + 1
        scores = np.column_stack([idf, concentration]).astype(np.float32)
        return cls(recipe, index_keys(keys), Statistics(scores, n_documents, int(frequency.sum())))

    @classmethod
    def open(cls, folder: Path) -> "Vocabulary":
        return cls(load(folder, "recipe", Recipe), load(folder, "keys", Keys), load(folder, "statistics", Statistics))

    def write(self, folder: Path) -> None:
        for name, part in zip(self._fields, self, strict=True):
            save(folder, name, part)

    @property
    def size(self) -> int:
        return len(self.keys.hashes)

    def bags(self, tokens: Tokens) -> Bags:
        hashed = extract(tokens, self.recipe)
        return Bags(*_known(hashed, find_all(self.keys, hashed.key), self.statistics.scores))


@kernel
def _known(hashed: Hashed, ranks: np.ndarray, scores: np.ndarray) -> tuple:
    n_documents, size = len(hashed.start) - 1, len(ranks)
    start, unknown_share = np.zeros(n_documents + 1, np.int64), np.ones(n_documents, np.float32)
    feature, times, label = np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size, np.uint8)
    idf, concentrations = np.empty(size, np.float32), np.empty(size, np.float32)
    n = 0
    for document in range(n_documents):
        n_words = n_unknown = 0
        for entry in range(hashed.start[document], hashed.start[document + 1]):
            rank, low_byte = ranks[entry], np.uint8(hashed.key[entry])
            if low_byte >> FIELD_BITS < BIGRAM:
                n_words += 1
                n_unknown += rank < 0
            if rank >= 0:
                feature[n], times[n], label[n] = rank, hashed.times[entry], low_byte
                idf[n], concentrations[n] = scores[rank, IDF], scores[rank, CONCENTRATION]
                n += 1
        start[document + 1] = n
        if n_words:
            unknown_share[document] = n_unknown / n_words
    return start, feature[:n], times[:n], label[:n], idf[:n], concentrations[:n], unknown_share
