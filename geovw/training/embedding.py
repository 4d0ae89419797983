"""The classifier of Miura et al. (WNUT 2016): embed each field's words, average them, join the fields, take a softmax.

With E the embeddings and x a field's word counts over their sum, h = [x_1 E, ..., x_F E] and P(cell) = softmax(hW + b).
"""

import numpy as np
from scipy.sparse import csr_array

from geovw.features.vectors import Vectors
from geovw.settings import Settings
from geovw.training.parameters import Embeddings

_BATCH_ROWS = 256
_DROPOUT = 0.3
_INITIAL_SCALE = 0.1
# The output layer is updated by every batch, and a word's embedding seldom.
_OUTPUT_RATE_SHARE = 0.1
_EPSILON = 1e-8


def by_field(vectors: Vectors, field: np.ndarray, n_fields: int) -> csr_array:
    """A `(documents x fields, features)` matrix of the vectors' values, given each feature's field."""
    n_documents = len(vectors.start) - 1
    document = np.repeat(np.arange(n_documents), np.diff(vectors.start))
    places = document * n_fields + field[vectors.feature], vectors.feature
    return csr_array((vectors.value, places), shape=(n_documents * n_fields, len(field)))


def fit_embeddings(
    vectors: Vectors, field: np.ndarray, n_fields: int, labels: np.ndarray, settings: Settings
) -> Embeddings:
    """Minimise cross-entropy by AdaGrad, with one step size for each embedding and for each cell's weights."""
    random, words = np.random.default_rng(0), by_field(vectors, field, n_fields)
    n_cells, width = int(labels.max()) + 1, n_fields * settings.dimensions
    embedding = np.zeros((len(field), settings.dimensions), np.float32)
    weight = _INITIAL_SCALE * random.standard_normal((n_cells, width), np.float32)
    bias = np.log(np.bincount(labels) / len(labels)).astype(np.float32)
    embedding_squares, weight_squares = np.zeros(len(field), np.float32), np.zeros(n_cells, np.float32)
    for _ in range(settings.passes):
        order = random.permutation(len(labels))
        for first in range(0, len(order), _BATCH_ROWS):
            rows = order[first : first + _BATCH_ROWS]
            batch = words[(rows[:, None] * n_fields + np.arange(n_fields)).ravel()]
            used, columns = np.unique(batch.indices, return_inverse=True)
            batch = csr_array((batch.data, columns, batch.indptr), shape=(batch.shape[0], len(used)))
            kept = (random.random((len(rows), width), np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
            hidden = (batch @ embedding[used]).reshape(len(rows), width) * kept
            error = _softmax_in_place(hidden @ weight.T + bias)
            error[np.arange(len(rows)), labels[rows]] -= 1
            embedding_gradient = batch.T @ ((error @ weight) * kept).reshape(-1, settings.dimensions)
            embedding[used] -= settings.learning_rate * _adapted(embedding_gradient, embedding_squares, used)
            output_rate = _OUTPUT_RATE_SHARE * settings.learning_rate
            weight -= output_rate * _adapted(error.T @ hidden, weight_squares, slice(None))
    return Embeddings(embedding, field, weight, bias)


def _softmax_in_place(scores: np.ndarray) -> np.ndarray:
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _adapted(gradient: np.ndarray, squares: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    """Each row of `gradient` over the root of its mean squares so far, which are added up in `squares[rows]`."""
    squares[rows] += np.einsum("ij,ij->i", gradient, gradient) / gradient.shape[1]
    gradient /= np.sqrt(squares[rows] + _EPSILON)[:, None]
    return gradient
