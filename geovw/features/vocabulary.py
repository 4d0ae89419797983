"""The features that a model knows, and documents as counts of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from geovw.features.extract import BIGRAM, FIELD_BITS, Hashed, Recipe, extract
from geovw.features.keys import Keys, find_all, index_keys
from geovw.features.tokens import Tokens
from geovw.runtime.compiled import kernel
from geovw.runtime.store import load, save

# A feature's spread is shrunk toward the corpus's as if this many documents had been seen anywhere.
PRIOR_DOCUMENTS = 0.5
# A feature that is spread as widely as the corpus keeps a little weight.
LEAST_CONCENTRATION = 0.02
# The columns of a feature's sums, and of its saved scores.
UNIT_VECTOR, N_DOCUMENTS = slice(0, 3), 3
IDF, CONCENTRATION = range(2)


class Statistics(NamedTuple):
    scores: np.ndarray
    """For each feature: inverse document frequency, then geographic concentration."""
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
    def from_sums(cls, recipe: Recipe, keys: np.ndarray, sums: np.ndarray, corpus_sum: np.ndarray) -> "Vocabulary":
        """`sums` holds the summed unit vectors and the number of each feature's documents; `corpus_sum`, of all."""
        idf = np.log((1 + corpus_sum[N_DOCUMENTS]) / (1 + sums[:, N_DOCUMENTS])) + 1
        scores = np.column_stack([idf, concentration(sums, corpus_sum)]).astype(np.float32)
        return cls(
            recipe, index_keys(keys), Statistics(scores, int(corpus_sum[N_DOCUMENTS]), int(sums[:, N_DOCUMENTS].sum()))
        )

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


def concentration(sums: np.ndarray, corpus_sum: np.ndarray) -> np.ndarray:
    """Minus the log of a feature's spread about its own centroid, as a share of the corpus's spread."""

    def scatter(total: np.ndarray) -> np.ndarray:
        """The sum of the documents' squared distances from their mean."""
        n_documents = total[..., N_DOCUMENTS]
        return np.maximum(n_documents - (total[..., UNIT_VECTOR] ** 2).sum(axis=-1) / np.maximum(n_documents, 1), 0)

    corpus_variance = max(float(scatter(corpus_sum)) / corpus_sum[N_DOCUMENTS], 1e-14)
    share = (scatter(sums) / corpus_variance + PRIOR_DOCUMENTS) / (sums[:, N_DOCUMENTS] + PRIOR_DOCUMENTS)
    return np.maximum(-np.log(share), LEAST_CONCENTRATION)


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
