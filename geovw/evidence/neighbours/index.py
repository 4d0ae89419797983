"""The inverted index of the training documents, and finding in it those most like a text."""

from typing import NamedTuple

import numpy as np

from geovw.features.vectors import Vectors
from geovw.runtime.compiled import best, kernel, table_size

VALUE_UNIT = 2**-16
_FIBONACCI_HASH = 0x9E3779B1


class Index(NamedTuple):
    """For each feature: the training points that have it, ascending, with its weight in each in `VALUE_UNIT`s."""

    start: np.ndarray
    point: np.ndarray
    value: np.ndarray
    density: np.ndarray
    """`(reaches, nodes)`: the share of all training points that lie about each cell."""
    query_features: int


def build_index(vectors: Vectors, n_features: int, order: np.ndarray, density: np.ndarray, n_query: int) -> Index:
    """Point i is row `order[i]` of `vectors`."""
    from scipy.sparse import csr_array

    quantised = np.minimum(vectors.value / np.float32(VALUE_UNIT), np.iinfo(np.uint16).max).astype(np.uint16)
    start = vectors.start.astype(np.int32) if vectors.start[-1] <= np.iinfo(np.int32).max else vectors.start
    postings = csr_array((quantised, vectors.feature, start), shape=(len(order), n_features))[order].tocsc()
    points = postings.indices.astype(np.int32, copy=False)
    return Index(postings.indptr.astype(np.int64), points, postings.data, density, n_query)


@kernel
def most_similar(
    index: Index, vectors: Vectors, allowed: np.ndarray, first_site: int, n_slots: int, max_postings: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `(documents, n_slots)` sites of greatest cosine, and those cosines, over features of few enough postings."""
    n_documents = len(vectors.start) - 1
    sites, similarity = np.full((n_documents, n_slots), -1, np.int32), np.zeros((n_documents, n_slots), np.float32)
    # A hash table rather than an array over all points, which one document's query would have to clear.
    most = min(index.query_features * max_postings, len(allowed))
    points, totals, chosen = np.empty(most, np.int32), np.empty(most, np.float32), np.empty(n_slots, np.int64)
    table = np.empty(table_size(most), np.int32)
    for document in range(n_documents):
        entries, n_postings, n = range(vectors.start[document], vectors.start[document + 1]), 0, 0
        for entry in entries:
            length = index.start[vectors.feature[entry] + 1] - index.start[vectors.feature[entry]]
            n_postings += length if length <= max_postings else 0
        size = table_size(min(n_postings, most))
        table[:size] = -1
        for entry in entries:
            first, last = index.start[vectors.feature[entry]], index.start[vectors.feature[entry] + 1]
            if last - first > max_postings:
                continue
            value = vectors.value[entry] * np.float32(VALUE_UNIT)
            for posting in range(first, last):
                point = index.point[posting]
                slot = (point * _FIBONACCI_HASH & 0xFFFFFFFF) * size >> 32
                while table[slot] >= 0 and points[table[slot]] != point:
                    slot = (slot + 1) & (size - 1)
                if table[slot] >= 0:
                    totals[table[slot]] += value * index.value[posting]
                elif allowed[point]:
                    table[slot], points[n], totals[n] = n, point, value * index.value[posting]
                    n += 1
        for rank in range(best(totals, n, n_slots, chosen)):
            sites[document, rank], similarity[document, rank] = first_site + points[chosen[rank]], totals[chosen[rank]]
    return sites, similarity
