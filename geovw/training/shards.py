"""Writing each parent's training data as a Vowpal Wabbit file.

Features are written as numbers, never as words, so no text can change a line's meaning. They are renumbered within
each parent, because L-BFGS sweeps its whole table on every pass: a table that just fits is many times quicker.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from geovw.errors import GeovwError
from geovw.features.vectors import Vectors
from geovw.grids.tree import Layout, Tree
from geovw.runtime.compiled import kernel, subroutine
from geovw.settings import Settings
from geovw.training.memory import Problem, class_stride, table_bits
from geovw.training.problems import examples

_ROWS_AT_ONCE = 10_000
_BIAS_ROWS = 10
_KEY_LABEL_BITS = np.uint64(8)
_MOST_BYTES_PER_ENTRY = 32
_BLANK, _BAR, _COLON, _POINT, _ZERO, _NEWLINE = b" |:.0\n"


class Shard(NamedTuple):
    path: Path
    problem: Problem
    rows: np.ndarray
    labels: np.ndarray
    features: np.ndarray
    indices: np.ndarray
    """Each feature's VW index. Index 0 is the bias."""
    bias: float

    @property
    def n_indices(self) -> int:
        return int(self.indices.max(initial=0)) + 1

    @property
    def bits(self) -> int:
        return table_bits(self.n_indices, self.problem.n_classes)


class ShardWriter:
    def __init__(self, tree: Tree, layout: Layout, vectors: Vectors, keys: np.ndarray, settings: Settings) -> None:
        self.vectors, self._tree, self._layout, self._keys, self._settings = vectors, tree, layout, keys, settings
        self.index = np.zeros(len(keys), np.int32)
        """Each feature's VW index in the last shard, or 0 if that leaves it out."""
        self._features = np.zeros(0, np.int32)

    def write(self, parent: int, path: Path) -> Shard:
        rows, labels = examples(self._tree, self._layout, parent)
        self.index[self._features] = 0
        self._features, n_entries = _common_features(self.vectors, rows, self._settings.min_documents, self.index)
        problem = Problem(len(rows), int(labels.max()) + 1, len(self._features), n_entries)
        self.index[self._features] = indices = _place(self._keys[self._features], problem, self._settings.bits, parent)
        bias = _bias(len(rows))
        with path.open("wb") as file:
            for first in range(0, len(rows), _ROWS_AT_ONCE):
                some = slice(first, first + _ROWS_AT_ONCE)
                file.write(_lines(self.vectors, rows[some], labels[some], self.index, bias))
        return Shard(path, problem, rows, labels, self._features, indices, bias)


def _bias(n_rows: int) -> float:
    """The value of the feature that every row has.

    At 1 it would bend the objective far more than any word does, and VW's L-BFGS, which treats all features alike,
    would spend its passes on that one direction.
    """
    return round(min(1.0, (_BIAS_ROWS / n_rows) ** 0.5), 4)


def _place(keys: np.ndarray, problem: Problem, bits: int | None, parent: int) -> np.ndarray:
    """Each feature's VW index. With `bits`, those that fold into one slot of such a table share an index.

    A slot that no feature folds into would stay zero, so leaving those out gives the same model from a smaller table.
    """
    if bits is None:
        return np.arange(1, len(keys) + 1, dtype=np.int32)
    room = 2**bits // class_stride(problem.n_classes) - 1
    if room < 1:
        raise GeovwError(f"{bits} bits cannot hold the {problem.n_classes} children of cell {parent}. Raise bits.")
    return 1 + _renumbered((keys >> _KEY_LABEL_BITS) % np.uint64(room))


def _renumbered(slots: np.ndarray) -> np.ndarray:
    return np.unique(slots, return_inverse=True)[1].astype(np.int32)


@kernel
def _common_features(vectors: Vectors, rows: np.ndarray, least: int, times: np.ndarray) -> tuple[np.ndarray, int]:
    """The features that `least` or more of the rows have, and their entries in all. `times` is zero, and stays so."""
    found, n_found = np.empty(len(times), np.int32), 0
    for row in rows:
        for feature in vectors.feature[vectors.start[row] : vectors.start[row + 1]]:
            if not times[feature]:
                found[n_found] = feature
                n_found += 1
            times[feature] += 1
    n = n_entries = 0
    for feature in found[:n_found]:
        if times[feature] >= least:
            found[n], n, n_entries = feature, n + 1, n_entries + times[feature]
        times[feature] = 0
    return found[:n].copy(), n_entries


@subroutine
def _digits(out: np.ndarray, at: int, number: int, width: int) -> int:
    """Write `number` at `out[at]`, padded with zeros to at least `width`, and return where it ends."""
    rest, length = number, 0
    while rest or length < width:
        rest, length = rest // 10, length + 1
    for place in range(at + length - 1, at - 1, -1):
        out[place] = _ZERO + number % 10
        number //= 10
    return at + length


@subroutine
def _feature(out: np.ndarray, at: int, index: int, value: float) -> int:
    out[at] = _BLANK
    at = _digits(out, at + 1, index, 1)
    out[at] = _COLON
    units, millionths = divmod(np.int64(value * 1e6 + 0.5), 1_000_000)
    at = _digits(out, at + 1, units, 1)
    if millionths:
        out[at] = _POINT
        at = _digits(out, at + 1, millionths, 6)
    return at


@kernel
def _lines(vectors: Vectors, rows: np.ndarray, labels: np.ndarray, index: np.ndarray, bias: float) -> np.ndarray:
    """Lines like `3 | 0:0.100000 17:0.250000 18:1`: the child from 1, the bias, then the features."""
    start, feature, value = vectors
    size = 0
    for row in rows:
        size += _MOST_BYTES_PER_ENTRY * (1 + start[row + 1] - start[row])
    out, at = np.empty(size, np.uint8), np.int64(0)
    for number, row in enumerate(rows):
        at = _digits(out, at, labels[number] + 1, 1)
        out[at], out[at + 1] = _BLANK, _BAR
        at = _feature(out, at + 2, np.int64(0), bias)
        for entry in range(start[row], start[row + 1]):
            if index[feature[entry]]:
                at = _feature(out, at, np.int64(index[feature[entry]]), np.float64(value[entry]))
        out[at] = _NEWLINE
        at += 1
    return out[:at]
