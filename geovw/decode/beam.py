"""The hierarchy's probabilities, and the paper's stratified beam search over them."""

from typing import NamedTuple

import numpy as np

from geovw.compiled import best, kernel
from geovw.features.vectors import Vectors
from geovw.grids.tree import Tree


class Weights(NamedTuple):
    """Every parent's VW weights, indexed by feature, since most features occur under only a few parents."""

    feature_start: np.ndarray
    entries: np.ndarray
    """For each feature, by ascending parent: the parent, and the feature's row among that parent's weights."""
    offset: np.ndarray
    """Where each parent's `(rows, children)` matrix starts in `weight`."""
    weight: np.ndarray
    scale: np.ndarray
    bias: np.ndarray
    """Indexed by the child."""
    sharpness: float


@kernel
def _expand(
    first_child: np.ndarray, weights: Weights, vectors: Vectors, document: int, parent: int, log_p: np.ndarray
) -> None:
    """Set `log_p` of a parent's children from its own. As in VW, they share it in proportion to their sigmoids."""
    first, width = first_child[parent], first_child[parent + 1] - first_child[parent]
    scores = log_p[first : first + width]
    scores[:] = 0
    if width > 1:
        feature_start, entries, weight = weights.feature_start, weights.entries, weights.weight
        for entry in range(vectors.start[document], vectors.start[document + 1]):
            feature = vectors.feature[entry]
            low = feature_start[feature]
            n = feature_start[feature + 1] - low
            if n == 0:
                continue
            while n > 1:
                half = n >> 1
                low += half * (entries[np.uint64(low + half), 0] <= parent)
                n -= half
            if entries[low, 0] == parent:
                row, value = np.uint64(weights.offset[parent] + np.int64(entries[low, 1]) * width), vectors.value[entry]
                for child in range(width):
                    scores[child] += value * weight[row + np.uint64(child)]
        total = 0.0
        for child in range(width):
            score = min(max(scores[child] * weights.scale[parent] + weights.bias[first + child], -50), 50)
            scores[child] = -weights.sharpness * np.log(np.float32(1) + np.exp(np.float32(-score)))
            total += np.exp(np.float64(scores[child]))
        scores -= np.float32(np.log(total))
    scores += log_p[parent]


@kernel
def search(
    tree: Tree, weights: Weights, vectors: Vectors, allowed: np.ndarray, beam: int, n_out: int
) -> tuple[np.ndarray, np.ndarray]:
    """Keep the `beam` most probable allowed cells of each level, down to the leaves.

    Returns `(documents, n_out)` nodes, padded with -1, and their log probabilities. The best leaf comes first. Then
    come the most probable of the other leaves and of the cells that were left behind, none of them inside another.
    """
    first_child = tree.first_child
    n_documents, n_nodes = len(vectors.start) - 1, len(tree.parent)
    nodes, log_ps = np.full((n_documents, n_out), -1, np.int32), np.zeros((n_documents, n_out), np.float32)
    log_p = np.zeros(n_nodes, np.float32)
    beam = min(beam, n_nodes)
    kept, chosen = np.empty(beam, np.int32), np.empty(max(beam, n_out), np.int64)
    # One list holds the cells left behind and, after them, those that compete at this level.
    listed, listed_log_p = np.empty(n_nodes, np.int32), np.empty(n_nodes, np.float32)
    for document in range(n_documents):
        kept[0], n_kept, n_listed = 0, 1, 0
        descending = True
        while descending:
            level_start = n_listed
            for node in kept[:n_kept]:
                first, last = first_child[node], first_child[node + 1]
                if first == last:
                    first, last = node, node + 1
                else:
                    _expand(first_child, weights, vectors, document, np.int64(node), log_p)
                for child in range(first, last):
                    if allowed[child]:
                        listed[n_listed], listed_log_p[n_listed] = child, log_p[child]
                        n_listed += 1
            n_kept = best(listed_log_p[level_start:], n_listed - level_start, beam, chosen)
            descending = False
            for rank in range(n_kept):
                kept[rank] = listed[level_start + chosen[rank]]
                descending |= first_child[kept[rank] + 1] > first_child[kept[rank]]
            if descending:
                for rank in range(n_kept):
                    listed[level_start + chosen[rank]] = -1
                end, n_listed = n_listed, level_start
                for place in range(level_start, end):
                    if listed[place] >= 0:
                        listed[n_listed], listed_log_p[n_listed] = listed[place], listed_log_p[place]
                        n_listed += 1
            else:
                listed_log_p[level_start + chosen[0]] = np.inf
        for rank in range(best(listed_log_p, n_listed, n_out, chosen)):
            nodes[document, rank] = listed[chosen[rank]]
            log_ps[document, rank] = log_p[listed[chosen[rank]]]
    return nodes, log_ps


@kernel
def log_probabilities(tree: Tree, weights: Weights, vectors: Vectors, nodes: np.ndarray) -> np.ndarray:
    """The exact log probability of each of `(documents, n)` nodes, from its own path. Padding of -1 gets 0."""
    out = np.zeros(nodes.shape, np.float32)
    log_p, expanded_for = np.zeros(len(tree.parent), np.float32), np.full(len(tree.parent), -1, np.int32)
    path = np.empty(tree.level[-1] + 1, np.int64)
    for document in range(len(nodes)):
        for slot, node in enumerate(nodes[document]):
            if node < 0:
                continue
            n, parent = 0, tree.parent[node]
            while parent >= 0 and expanded_for[parent] != document:
                path[n], expanded_for[parent] = parent, document
                n, parent = n + 1, tree.parent[parent]
            for step in range(n - 1, -1, -1):
                _expand(tree.first_child, weights, vectors, document, path[step], log_p)
            out[document, slot] = log_p[node]
    return out
