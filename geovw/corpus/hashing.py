"""Stable 64-bit hashes, by which documents are split, joined and partitioned alike on every machine."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from geovw.corpus.values import Column


def hash_strings(strings: Column) -> np.ndarray:
    """Null hashes as the empty string does, and spaces around a string do not count."""
    if strings.null_count == len(strings):
        return np.full(len(strings), xxh3_64_intdigest(b""), np.uint64)
    encoded = strings.fill_null("").cast(pa.large_binary()).to_pylist()
    return np.fromiter(map(xxh3_64_intdigest, map(bytes.strip, encoded)), np.uint64, len(encoded))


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
    ranks, repeated = np.zeros(len(keys), np.int64), np.flatnonzero(is_repeated(keys))
    order = repeated[np.argsort(keys[repeated], kind="stable")]
    ranks[order] = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
    return ranks


def is_repeated(hashes: np.ndarray) -> np.ndarray:
    """Whether another hash equals each one.

    >>> is_repeated(np.array([7, 3, 7, 7])).tolist()
    [True, False, True, True]
    """
    # Sorting values is several times as fast as finding their order, and few of them repeat.
    ascending = np.sort(hashes)
    repeated = ascending[1:][ascending[1:] == ascending[:-1]]
    return pc.is_in(hashes, pa.array(repeated)).to_numpy(zero_copy_only=False)
