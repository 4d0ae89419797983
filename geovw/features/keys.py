"""A fixed set of 64-bit hashes that maps each to its rank, with about one memory access a look-up."""

from typing import NamedTuple

import numpy as np

from geovw.runtime.compiled import kernel, subroutine


class Keys(NamedTuple):
    hashes: np.ndarray
    """Ascending."""
    directory: np.ndarray
    """Hashes whose top bits are b start at `directory[b]`."""
    shift: int


def index_keys(ascending_hashes: np.ndarray) -> Keys:
    bits = max(1, len(ascending_hashes).bit_length() - 1)
    counts = np.bincount((ascending_hashes >> np.uint64(64 - bits)).astype(np.int64), minlength=1 << bits)
    return Keys(ascending_hashes, np.concatenate([[0], np.cumsum(counts)]).astype(np.int32), 64 - bits)


@subroutine
def _scan(hashes: np.ndarray, rank: int, wanted: np.uint64) -> int:
    while rank < len(hashes) and hashes[rank] < wanted:
        rank += 1
    return rank if rank < len(hashes) and hashes[rank] == wanted else -1


@subroutine
def find(keys: Keys, wanted: np.uint64) -> int:
    """A hash's rank, or -1."""
    return _scan(keys.hashes, np.int64(keys.directory[wanted >> np.uint64(keys.shift)]), wanted)


@kernel
def find_all(keys: Keys, wanted: np.ndarray) -> np.ndarray:
    """`find` for many. The first loop's reads do not wait for each other, which hides their cache misses."""
    hashes, directory, shift = keys
    ranks = np.empty(len(wanted), np.int32)
    for index in range(len(wanted)):
        ranks[index] = directory[wanted[index] >> np.uint64(shift)]
    for index in range(len(wanted)):
        ranks[index] = _scan(hashes, np.int64(ranks[index]), wanted[index])
    return ranks
