"""Writing each parent's training data as a Vowpal Wabbit file.

Features are written as numbers, never as words, so no text can change a line's meaning. They are renumbered within
each parent, because L-BFGS sweeps its whole table on every pass: a table that just fits is many times quicker.
"""

import zlib
from pathlib import Path

import numpy as np

from geovw.errors import GeovwError
from geovw.features.vectors import Vectors
from geovw.grids.tree import Layout, Tree
from geovw.runtime.compiled import kernel, subroutine
from geovw.runtime.files import write_json
from geovw.settings import Settings
from geovw.training.memory import class_stride
from geovw.training.problems import examples

_ROWS_AT_ONCE = 10_000
_MAX_BITS = 31
_BIAS_ROWS = 10
_BLANK, _BAR, _COLON, _POINT, _ZERO, _NEWLINE = b" |:.0\n"


def write_shards(
    tree: Tree,
    layout: Layout,
    vectors: Vectors,
    keys: np.ndarray,
    parents: list[int],
    settings: Settings,
    out: Path,
) -> None:
    """Write `{parent}.vw`, `{parent}.features.npy` (feature numbers, then their VW indices) and `shards.json`."""
    index = np.zeros(len(keys), np.int32)
    shards = []
    for parent in parents:
        rows, labels = examples(tree, layout, parent)
        n_classes = int(tree.first_child[parent + 1] - tree.first_child[parent])
        features, n_entries = _common_features(vectors, rows, settings.min_documents, index)
        indices, bits = _place(keys[features], n_classes, settings.bits, parent)
        index[features] = indices
        checksum, bias = 0, _bias(len(rows))
        with (out / f"{parent}.vw").open("wb") as file:
            for first in range(0, len(rows), _ROWS_AT_ONCE):
                some = slice(first, first + _ROWS_AT_ONCE)
                lines = _lines(vectors, rows[some], labels[some], index, bias)
                file.write(lines)
                checksum = zlib.crc32(lines, checksum)
        index[features] = 0
        np.save(out / f"{parent}.features.npy", np.stack([features, indices]))
        sizes = {"n_rows": len(rows), "n_classes": n_classes, "n_features": len(features), "n_entries": n_entries}
        shards.append({"parent": parent, "bits": bits, "bias": bias, "crc32": checksum, **sizes})
    write_json(out / "shards.json", shards)


def _bias(n_rows: int) -> float:
    """The value of the feature that every row has.

    At 1 it would bend the objective far more than any word does, and VW's L-BFGS, which treats all features alike,
    would spend its passes on that one direction.
    """
    return round(min(1.0, (_BIAS_ROWS / n_rows) ** 0.5), 4)


def _place(keys: np.ndarray, n_classes: int, bits: int | None, parent: int) -> tuple[np.ndarray, int]:
    """Each feature's VW index, and the table's bits. Index 0 is the bias."""
    stride = class_stride(n_classes)
    if bits is None:
        bits = max(4, ((len(keys) + 1) * stride - 1).bit_length())
        if bits > _MAX_BITS:
            raise GeovwError(
                f"Cell {parent} has {n_classes:,} children and {len(keys):,} features, which is beyond VW's largest "
                "table. Use larger cells, more levels, or set bits."
            )
        return np.arange(1, len(keys) + 1, dtype=np.int32), bits
    room = (1 << bits) // stride - 1
    if room < 1:
        raise GeovwError(f"A table of {bits} bits cannot hold the {n_classes} children of cell {parent}. Raise bits.")
    return (1 + (keys >> np.uint64(8)) % np.uint64(room)).astype(np.int32), bits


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
        size += 32 * (1 + start[row + 1] - start[row])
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
