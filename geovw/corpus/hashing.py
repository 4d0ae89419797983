"""Stable 64-bit hashes, by which documents are split, joined and partitioned alike on every machine."""

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from geovw.corpus.values import Column


def hash_strings(strings: Column) -> np.ndarray:
    """Null hashes as the empty string does."""
    if strings.null_count == len(strings):
        return np.full(len(strings), xxh3_64_intdigest(b""), np.uint64)
    encoded = strings.fill_null("").cast(pa.large_binary()).to_pylist()
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(encoded))


def combine(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """One hash of several 64-bit columns, through the finaliser of SplitMix64."""
    state = first
    for other in others:
        state = state * np.uint64(0x9E3779B97F4A7C15) + np.ascontiguousarray(other).view(np.uint64)
        state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        state = state ^ state >> np.uint64(31)
    return state


def occurrence(keys: np.ndarray) -> np.ndarray:
    """How many equal keys come before each one.

    >>> occurrence(np.array([7, 3, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    ranks, repeated = np.zeros(len(keys), np.int64), np.flatnonzero(multiplicity(keys) > 1)
    order = repeated[np.argsort(keys[repeated], kind="stable")]
    ranks[order] = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
    return ranks


def multiplicity(keys: np.ndarray) -> np.ndarray:
    """How many keys equal each one.

    >>> multiplicity(np.array([7, 3, 7, 7])).tolist()
    [3, 1, 3, 3]
    """
    ascending = np.sort(keys)
    # Sorting alone is several times as fast as finding the order, which is needless where nothing repeats.
    if np.all(ascending[1:] != ascending[:-1]):
        return np.ones(len(keys), np.int64)
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[which]
