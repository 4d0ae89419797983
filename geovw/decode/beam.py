"""The hierarchy's probabilities, and the paper's stratified beam search over them."""

import numpy as np

from geovw.features.vectors import Vectors
from geovw.grids.tree import Tree
from geovw.runtime.compiled import best, kernel, subroutine
from geovw.training.parameters import Weights


@subroutine
def _expand(
    first_child: np.ndarray, weights: Weights, document: tuple, parent: int, log_p: np.ndarray, work: np.ndarray
) -> None:
    """Set `log_p` of a parent's children from its own. As in VW, they share it in proportion to their sigmoids."""
    first, width = first_child[parent], np.uint64(first_child[parent + 1] - first_child[parent])
    scores, shift = log_p[first : first_child[parent + 1]], log_p[parent]
    scores[:] = 0
    if width > 1:
        (features, values), rows, found = document, work[0], work[1]
        low, high = weights.first_row[parent], weights.first_row[parent + 1]
        known, directory = weights.feature[low:high], weights.directory[low:high]
        matrix, stretch = weights.weight[weights.offset[parent] :], ((high - low) << 32) // weights.n_features
        # Three loops, so that the reads within each do not wait for one another.
        for entry in range(len(features)):
            rows[entry] = directory[np.uint64(features[entry] * stretch >> 32)]
        n_found = np.uint64(0)
        for entry in range(len(features)):
            row, wanted = np.uint64(rows[entry]), features[entry]
            row += np.uint64(known[row] < wanted)
            row += np.uint64(known[row] < wanted)
            while known[row] < wanted:
                row += np.uint64(1)
            rows[n_found], found[n_found] = row, entry
            n_found += np.uint64(known[row] == wanted)
        for hit in range(n_found):
            row, value = rows[hit] * width, values[found[hit]]
            for child in range(width):
                scores[child] += value * matrix[row + child]
        total = 0.0
        for child in range(width):
            score = min(max(scores[child] * weights.scale[parent] + weights.bias[first + np.int64(child)], -50), 50)
            scores[child] = -weights.sharpness * np.log(np.float32(1) + np.exp(np.float32(-score)))
            total += np.exp(np.float64(scores[child]))
        shift -= np.float32(np.log(total))
    for child in range(width):
        scores[child] += shift


@kernel
def _document(vectors: Vectors, document: int) -> tuple[np.ndarray, np.ndarray]:
    first, last = vectors.start[document], vectors.start[document + 1]
    return vectors.feature[first:last], vectors.value[first:last]


@kernel
def search(
    tree: Tree, weights: Weights, vectors: Vectors, allowed: np.ndarray, beam: int, n_out: int
) -> tuple[np.ndarray, np.ndarray]:
    """Keep the `beam` most probable allowed cells of each level, down to the leaves.

    A cell that is less probable than the leaf which a beam of one reaches cannot hold the answer, and is left behind.

    Returns `(documents, n_out)` nodes, padded with -1, and their log probabilities. The best leaf comes first. Then
    come the most probable of the other leaves and of the cells that were left behind, none of them inside another.
    """
    first_child = tree.first_child
    n_documents, n_nodes = len(vectors.start) - 1, len(tree.parent)
    nodes, log_ps = np.full((n_documents, n_out), -1, np.int32), np.zeros((n_documents, n_out), np.float32)
    log_p, expanded_for = np.zeros(n_nodes, np.float32), np.zeros(n_nodes, np.int32)
    beam, work = min(beam, n_nodes), np.empty((2, len(vectors.feature)), np.uint32)
    kept, chosen = np.empty(beam, np.int32), np.empty(max(beam, n_out), np.int64)
    # One list holds the cells left behind and, after them, those that compete at this level.
    listed, listed_log_p = np.empty(n_nodes, np.int32), np.empty(n_nodes, np.float32)
    for number in range(n_documents):
        document, floor, n_listed = _document(vectors, number), np.float32(-np.inf), 0
        for attempt in range(3):
            kept[0], n_kept, n_listed = 0, 1, 0
            descending, level_start = True, 0
            while descending:
                level_start = n_listed
                for node in kept[:n_kept]:
                    first, last = first_child[node], first_child[node + 1]
                    if first == last:
                        first, last = node, node + 1
                    elif expanded_for[node] != number + 1:
                        _expand(first_child, weights, document, np.int64(node), log_p, work)
                        expanded_for[node] = number + 1
                    for child in range(first, last):
                        if allowed[child]:
                            listed[n_listed], listed_log_p[n_listed] = child, log_p[child]
                            n_listed += 1
                n_kept = best(listed_log_p[level_start:], n_listed - level_start, beam if attempt else 1, chosen)
                while n_kept and listed_log_p[level_start + chosen[n_kept - 1]] < floor:
                    n_kept -= 1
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
            if attempt and n_kept:
                listed_log_p[level_start + chosen[0]] = np.inf
                break
            # Now and then the beam loses the very path that set the floor, and must search without one.
            floor = log_p[kept[0]] - np.float32(1e-5) if n_kept else np.float32(-np.inf)
        for rank in range(best(listed_log_p, n_listed, n_out, chosen)):
            nodes[number, rank] = listed[chosen[rank]]
            log_ps[number, rank] = log_p[listed[chosen[rank]]]
    return nodes, log_ps


@kernel
def log_probabilities(
    tree: Tree, weights: Weights, vectors: Vectors, nodes: np.ndarray, floors: np.ndarray
) -> np.ndarray:
    """The log probability of each of `(documents, n)` nodes, from its own path. Padding of -1 gets 0.

    A cell whose log probability is below its document's floor shares it out by documents, without a look at the text.
    """
    out, work = np.zeros(nodes.shape, np.float32), np.empty((2, len(vectors.feature)), np.uint32)
    log_p, expanded_for = np.zeros(len(tree.parent), np.float32), np.zeros(len(tree.parent), np.int32)
    path = np.empty(tree.level[-1] + 1, np.int64)
    for number in range(len(nodes)):
        document = _document(vectors, number)
        for slot in range(nodes.shape[1]):
            node = nodes[number, slot]
            if node < 0:
                continue
            path[0], n = node, 0
            while tree.parent[path[n]] >= 0 and expanded_for[tree.parent[path[n]]] != number + 1:
                path[n + 1] = tree.parent[path[n]]
                n += 1
            while n and log_p[path[n]] >= floors[number]:
                _expand(tree.first_child, weights, document, path[n], log_p, work)
                expanded_for[path[n]] = number + 1
                n -= 1
            out[number, slot] = log_p[path[n]]
            if n:
                out[number, slot] += np.log(tree.n_documents[node] / tree.n_documents[path[n]])
    return out
