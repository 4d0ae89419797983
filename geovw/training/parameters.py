"""What training leaves for the decoders to read. Predicting imports this, so it must not import VW."""

from typing import NamedTuple

import numpy as np

END_OF_ROWS = 2**31 - 1


class Fitted(NamedTuple):
    """Parent p has `n_features[p]` features, each with a row of one weight a child; all lie end to end."""

    parent: np.ndarray
    n_features: np.ndarray
    feature: np.ndarray
    bias: np.ndarray
    weight: np.ndarray


class Weights(NamedTuple):
    """Every parent's VW weights, as a `(rows, children)` matrix with a row for each feature that occurs under it."""

    first_row: np.ndarray
    feature: np.ndarray
    """Parent p's are `first_row[p]` to `first_row[p + 1]`, ascending. The last is `END_OF_ROWS`, and has no weights."""
    directory: np.ndarray
    """Features are numbered in the order of their hashes, so they are evenly spread. Of a parent's n rows, those for
    features of about the share b / n of all begin at `directory[first_row[p] + b]`."""
    n_features: int
    offset: np.ndarray
    """Where each parent's matrix starts in `weight`."""
    weight: np.ndarray
    scale: np.ndarray
    bias: np.ndarray
    """Indexed by the child."""
    sharpness: float


class Embeddings(NamedTuple):
    embedding: np.ndarray
    """`(features, dimensions)`."""
    field: np.ndarray
    """Each feature's field."""
    weight: np.ndarray
    """`(cells, fields x dimensions)`."""
    bias: np.ndarray


class LanguageModels(NamedTuple):
    feature_start: np.ndarray
    cell: np.ndarray
    log_gain: np.ndarray
    """log(1 + n(w, c) / (m p(w))) for each word and each cell that has it."""
    log_unseen: np.ndarray
    """log(m / (|c| + m)) for each node."""
    log_prior: np.ndarray
    pseudo_count: np.ndarray
    """What smoothing adds to each word's count in the document: m p(w) for KL divergence, and 0 for Naive Bayes."""
