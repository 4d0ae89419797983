"""Ranking a flat grid's cells by their Dirichlet-smoothed language models.

With m the smoothing and p(w) a word's share of the corpus, a cell c of |c| words gives
P(w|c) = (n(w, c) + m p(w)) / (|c| + m) = p(w) * m / (|c| + m) * (1 + n(w, c) / (m p(w))).
The first factor is the same for all cells, and the last is 1 unless the cell has the word, so the sum stays sparse.
"""

import numpy as np

from geovw.features.vocabulary import Bags
from geovw.runtime.compiled import best, kernel, subroutine
from geovw.training.parameters import LanguageModels


@subroutine
def score_cells(models: LanguageModels, bags: Bags, document: int, scores: np.ndarray) -> np.float32:
    """Set each node's log likelihood plus log prior, up to a constant, and return the document's length.

    Minimising KL divergence over the document's words is the same sum, with the document's counts smoothed too.
    """
    scores[:] = 0
    length = np.float32(0)
    for entry in range(bags.start[document], bags.start[document + 1]):
        feature = bags.feature[entry]
        first, last = models.feature_start[feature], models.feature_start[feature + 1]
        if first == last:
            continue
        times = bags.times[entry] + models.pseudo_count[feature]
        length += times
        cells, log_gains = models.cell[first:last], models.log_gain[first:last]
        for index in range(last - first):
            scores[cells[index]] += times * log_gains[index]
    for node in range(len(scores)):
        scores[node] += length * models.log_unseen[node] + models.log_prior[node]
    return length


@kernel
def rank_cells(models: LanguageModels, bags: Bags, allowed: np.ndarray, n_out: int) -> tuple[np.ndarray, np.ndarray]:
    """The best allowed cells, padded with -1, and rough log probabilities among them."""
    n_documents = len(bags.start) - 1
    nodes, log_ps = np.full((n_documents, n_out), -1, np.int32), np.zeros((n_documents, n_out), np.float32)
    scores, chosen = np.empty(len(allowed), np.float32), np.empty(n_out, np.int64)
    barred = np.flatnonzero(~allowed)
    for document in range(n_documents):
        # Words are far from independent, so plain Naive Bayes is the surer of itself the longer the text.
        softening = np.sqrt(1 + score_cells(models, bags, document, scores))
        scores[barred] = -np.inf
        for rank in range(best(scores, len(scores), n_out, chosen)):
            if scores[chosen[rank]] > -np.inf:
                nodes[document, rank] = chosen[rank]
                log_ps[document, rank] = (scores[chosen[rank]] - scores[chosen[0]]) / softening
    return nodes, log_ps
