"""Weighting a document's features, and keeping its most informative ones."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from geovw.features.extract import BIGRAM, CHARACTER_GRAM, FIELD_BITS, MAX_FIELDS
from geovw.features.vocabulary import Bags
from geovw.runtime.compiled import kernel, subroutine

WEIGHTINGS = ("counts", "binary", "tfidf", "mean", "similarity")
_COUNTS, _BINARY, _TFIDF, _MEAN, _SIMILARITY = range(len(WEIGHTINGS))


class Weighting(NamedTuple):
    scheme: int
    """An index into `WEIGHTINGS`."""
    max_features: int
    lead_weight: float
    """What the first `lead_words` or so of a field weigh extra. A text tends to begin with what it is about."""
    lead_words: int = 20
    gram_weight: float = 0.35
    """A word has about ten character n-grams, which would drown it."""
    concentration_power: float = 0.5

    @classmethod
    def of(cls, scheme: str, max_features: int, lead_weight: float, *, has_users: bool) -> "Weighting":
        """A person's posts begin anywhere, so their lead gets no extra weight."""
        return cls(WEIGHTINGS.index(scheme), max_features, 0.0 if has_users else lead_weight)


class Vectors(NamedTuple):
    """Sparse rows: document d has entries `start[d]` to `start[d + 1]`."""

    start: np.ndarray
    feature: np.ndarray
    value: np.ndarray


def weigh(bags: Bags, weighting: Weighting) -> Vectors:
    """Keep the features with the greatest tf-idf times geographic concentration.

    Tf-idf is sublinear in the count and has unit length. For classifying it is multiplied by a power of the
    concentration. For `similarity` it squares the idf instead, as the rarest words tell neighbouring towns apart.
    """
    return Vectors(*_weigh(bags, weighting))


def stack(parts: Iterable[Vectors]) -> Vectors:
    starts, features, values = zip(*parts, strict=True)
    lengths = np.concatenate([[0], *map(np.diff, starts)])
    return Vectors(np.cumsum(lengths), np.concatenate(features), np.concatenate(values))


@subroutine
def _kth_largest(values: np.ndarray, n: int, k: int) -> np.float32:
    """Quickselect on `values[:n]`, which it reorders. Unlike `np.partition` it allocates nothing."""
    low, high = 0, n - 1
    while low < high:
        pivot, left, right = values[k - 1], low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        if right < k - 1:
            low = left
        if k - 1 < left:
            high = right
    return values[k - 1]


@kernel
def _weigh(bags: Bags, weighting: Weighting) -> tuple:
    scheme, max_features, lead_weight, lead_words, gram_weight, concentration_power = weighting
    n_documents, size = len(bags.start) - 1, len(bags.feature)
    start, feature, value = np.zeros(n_documents + 1, np.int64), np.empty(size, np.int32), np.empty(size, np.float32)
    tfidf, information = np.empty(size, np.float32), np.empty(size, np.float32)
    scratch, field_total = np.empty(size, np.float32), np.zeros(MAX_FIELDS, np.float32)
    n = 0
    for document in range(n_documents):
        first, last = bags.start[document], bags.start[document + 1]
        # Entries are in the order in which their features first occur.
        field = n_words = 0
        for entry in range(first, last):
            kind, its_field = bags.label[entry] >> FIELD_BITS, bags.label[entry] & (MAX_FIELDS - 1)
            if its_field != field:
                field, n_words = its_field, 0
            n_words += kind < BIGRAM
            weight = bags.idf[entry] * (1 + lead_weight / (1 + n_words * n_words / lead_words**2))
            weight *= bags.idf[entry] if scheme == _SIMILARITY else 1
            weight *= gram_weight if kind == CHARACTER_GRAM else 1
            tfidf[entry] = weight * (1 + np.log(bags.times[entry])) if bags.times[entry] > 1 else weight
            information[entry] = tfidf[entry] * bags.concentration[entry]
        least, ties = np.float32(0), max_features
        if last - first > max_features:
            for entry in range(first, last):
                scratch[entry - first] = information[entry]
            least = _kth_largest(scratch, last - first, max_features)
            for entry in range(first, last):
                ties -= information[entry] > least
        if scheme == _MEAN:
            field_total[:] = 0
            for entry in range(first, last):
                field_total[bags.label[entry] & (MAX_FIELDS - 1)] += bags.times[entry]
        squares = 0.0
        for entry in range(first, last):
            if information[entry] < least or (information[entry] == least and ties == 0):
                continue
            ties -= information[entry] == least
            if scheme == _TFIDF:
                value[n] = tfidf[entry] * bags.concentration[entry] ** np.float32(concentration_power)
            elif scheme == _SIMILARITY:
                value[n] = tfidf[entry]
            elif scheme == _MEAN:
                value[n] = bags.times[entry] / field_total[bags.label[entry] & (MAX_FIELDS - 1)]
            else:
                value[n] = bags.times[entry] if scheme == _COUNTS else 1
            feature[n] = bags.feature[entry]
            squares += value[n] ** 2
            n += 1
        if scheme == _TFIDF or scheme == _SIMILARITY:
            inverse_length = np.float32(1 / np.sqrt(squares))
            for entry in range(start[document], n):
                value[entry] *= inverse_length
        start[document + 1] = n
    return start, feature[:n].copy(), value[:n].copy()
