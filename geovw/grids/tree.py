"""The one tree of cells that every grid makes. A flat grid is a tree of depth 1."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import numpy as np

from geovw.geo.sphere import EARTH_RADIUS_KM, to_degrees, to_vectors

Box = tuple[float, float, float, float]
"""South, west, north, east, in degrees."""
WORLD: Box = (-90.0, -180.0, 90.0, 180.0)
NO_BOX: Box = (np.nan, np.nan, np.nan, np.nan)

Split = Callable[[np.ndarray, Box, int], list[tuple[np.ndarray, Box]]]
"""From a cell's rows, box and level (the root's is 0) to its children's rows and boxes; none for a leaf."""

# The medoid is the candidate with the least summed log distance to a sample, so far points pull on it very little.
_MEDOID_CANDIDATES, _MEDOID_SAMPLE, _MEDOID_SOFTENING_KM = 32, 128, 20.0


class Tree(NamedTuple):
    """Nodes in breadth-first order from the root, 0. Node i's children are `first_child[i]` to `first_child[i + 1]`."""

    first_child: np.ndarray
    parent: np.ndarray
    level: np.ndarray
    n_documents: np.ndarray
    spread_km: np.ndarray
    """The median distance of a cell's documents from its centroid."""

    @property
    def n_children(self) -> np.ndarray:
        return np.diff(self.first_child)

    @property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self.n_children == 0).astype(np.int32)


class Layout(NamedTuple):
    """Where the cells and the training documents lie. It stays in the work folder, as a model must not hold it."""

    order: np.ndarray
    """Training rows, arranged so that node i has `order[first_row[i]:][:n_documents[i]]`."""
    first_row: np.ndarray
    leaf: np.ndarray
    """Each training row's leaf."""
    box: np.ndarray
    centroid: np.ndarray
    medoid: np.ndarray
    """A training point in the thick of the cell. A centroid can fall at sea, or between two towns."""

    def rows(self, tree: Tree, node: int) -> np.ndarray:
        return self.order[self.first_row[node] :][: tree.n_documents[node]]


def grow(degrees: np.ndarray, split: Split) -> tuple[Tree, Layout]:
    """Apply `split` from the root down. The root always gets a child, so that every answer is a cell below it."""
    order, leaf = np.arange(len(degrees)), np.empty(len(degrees), np.int32)
    nodes = [(-1, 0, 0, len(degrees), WORLD)]
    first_child = []
    for node, (_, level, first, size, box) in enumerate(nodes):
        rows = order[first : first + size].copy()
        children = split(rows, box, level) or ([(rows, box)] if node == 0 else [])
        first_child.append(len(nodes))
        leaf[rows] = node
        for child_rows, child_box in children:
            order[first : first + len(child_rows)] = child_rows
            nodes.append((node, level + 1, first, len(child_rows), child_box))
            first += len(child_rows)
    parent, levels, first_row, n_documents, boxes = (np.array(column) for column in zip(*nodes, strict=True))
    vectors = to_vectors(degrees[order])
    shapes = [_shape(vectors[first : first + size]) for first, size in zip(first_row, n_documents, strict=True)]
    centroid, spread_km, medoid = (np.array(column) for column in zip(*shapes, strict=True))
    integers = (np.array(column, np.int32) for column in ([*first_child, len(nodes)], parent, levels, n_documents))
    first_children, parent, levels, n_documents = integers
    tree = Tree(first_children, parent, levels, n_documents, spread_km.astype(np.float32))
    return tree, Layout(order, first_row, leaf, boxes, to_degrees(centroid), degrees[order[first_row + medoid]])


def _shape(vectors: np.ndarray) -> tuple[np.ndarray, float, int]:
    """A cell's centroid, its spread, and the index of its medoid. Large cells are judged from an even sample."""
    total = vectors.sum(axis=0)
    length = np.sqrt(total @ total)
    centroid = total / length if length > 1e-9 else vectors[0]
    sample = vectors[:: ceil(len(vectors) / _MEDOID_SAMPLE)]
    step = ceil(len(vectors) / _MEDOID_CANDIDATES)
    chords_km = EARTH_RADIUS_KM * np.sqrt(np.abs(2 - 2 * np.vstack([centroid, vectors[::step]]) @ sample.T))
    medoid = np.log(chords_km[1:] + _MEDOID_SOFTENING_KM).sum(axis=1).argmin() * step
    return centroid, np.sort(chords_km[0])[len(sample) // 2], medoid


def grouped(rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """`rows` divided by their labels, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(labels[order])) + 1)
