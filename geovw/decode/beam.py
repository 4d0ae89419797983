"""The hierarchy's probabilities, and the paper's stratified beam search over them."""

from typing import NamedTuple

import numpy as np

from geovw.features.vectors import Vectors
from geovw.grids.tree import Tree
from geovw.runtime.compiled import best, kernel, subroutine
from geovw.training.parameters import Weights

# VW's own limit on a score.
_MAX_SCORE = 50
# A path must not fall below the floor that it set itself, however its sum is rounded.
_ROUNDING = np.float32(1e-5)
_NO_FLOOR = np.float32(-np.inf)


class _Search(NamedTuple):
    """Room for the search of one document after another."""

    log_p: np.ndarray
    expanded_for: np.ndarray
    """For each node: the last document for which its children's `log_p` were set."""
    rows: np.ndarray
    entries: np.ndarray
    listed: np.ndarray
    """The cells that were left behind and, after them, those that compete at the current level."""
    listed_log_p: np.ndarray
    kept: np.ndarray
    chosen: np.ndarray


@kernel
def _new_search(tree: Tree, vectors: Vectors) -> _Search:
    n_nodes, n_entries = len(tree.parent), len(vectors.feature)
    return _Search(
        np.zeros(n_nodes, np.float32),
        np.full(n_nodes, -1, np.int32),
        np.empty(n_entries, np.uint32),
        np.empty(n_entries, np.uint32),
        np.empty(n_nodes, np.int32),
        np.empty(n_nodes, np.float32),
        np.empty(n_nodes, np.int32),
        np.empty(n_nodes, np.int64),
    )


@subroutine
def _find_rows(weights: Weights, parent: int, features: np.ndarray, rows: np.ndarray, entries: np.ndarray) -> np.uint64:
    """List the parent's `rows` for those `entries` of `features` that it has weights for, and count them."""
    low, high = weights.first_row[parent], weights.first_row[parent + 1]
    known, directory = weights.feature[low:high], weights.directory[low:high]
    rows_per_feature = ((high - low) << 32) // weights.n_features  # In fixed point, with 32 bits of fraction.
    # Two loops, so that the reads within each do not wait for one another.
    for entry in range(len(features)):
        rows[entry] = directory[np.uint64(features[entry] * rows_per_feature >> 32)]
    n_found = np.uint64(0)
    for entry in range(len(features)):
        row, wanted = np.uint64(rows[entry]), features[entry]
        # Two steps without a branch nearly always get there.
        row += np.uint64(known[row] < wanted)
        row += np.uint64(known[row] < wanted)
        while known[row] < wanted:
            row += np.uint64(1)
        rows[n_found], entries[n_found] = row, entry
        n_found += np.uint64(known[row] == wanted)
    return n_found


@subroutine
def _expand(tree: Tree, weights: Weights, vectors: Vectors, document: int, parent: int, state: _Search) -> None:
    """Set the children's `log_p`. As in VW, P(child | parent) is sigmoid(w·x) ** sharpness over the children's sum."""
    first, last = tree.first_child[parent], tree.first_child[parent + 1]
    scores, shift, width = state.log_p[first:last], state.log_p[parent], np.uint64(last - first)
    state.expanded_for[parent], scores[:] = document, 0
    if width > 1:
        features = vectors.feature[vectors.start[document] : vectors.start[document + 1]]
        values, matrix = vectors.value[vectors.start[document] :], weights.weight[weights.offset[parent] :]
        for hit in range(_find_rows(weights, parent, features, state.rows, state.entries)):
            row, value = state.rows[hit] * width, values[state.entries[hit]]
            for child in range(width):
                scores[child] += value * matrix[row + child]
        total = 0.0
        for child in range(width):
            score = scores[child] * weights.scale[parent] + weights.bias[first + np.int64(child)]
            score = min(max(score, -_MAX_SCORE), _MAX_SCORE)
            scores[child] = -weights.sharpness * np.log(np.float32(1) + np.exp(np.float32(-score)))
            total += np.exp(np.float64(scores[child]))
        shift -= np.float32(np.log(total))
    for child in range(width):
        scores[child] += shift


@subroutine
def _descend(
    problem: tuple, document: int, beam: int, floor: np.float32, last_level: int, state: _Search
) -> tuple[int, int, int]:
    """Keep each level's `beam` most probable allowed cells whose `log_p` reaches `floor`, down to `last_level`.

    Returns where in `listed` the last level's cells start and stop, and the best one's place, or -1 if none is left.
    """
    tree, weights, vectors, allowed = problem
    first_child, listed, listed_log_p, chosen = tree.first_child, state.listed, state.listed_log_p, state.chosen
    state.kept[0], n_kept, start, stop = 0, 1, 0, 0
    for level in range(1, last_level + 1):
        start = stop
        for node in state.kept[:n_kept]:
            first, last = first_child[node], first_child[node + 1]
            if first == last:
                first, last = node, node + 1
            elif state.expanded_for[node] != document:
                _expand(tree, weights, vectors, document, np.int64(node), state)
            for child in range(first, last):
                if allowed[child]:
                    listed[stop], listed_log_p[stop] = child, state.log_p[child]
                    stop += 1
        n_kept, has_parents = best(listed_log_p[start:], stop - start, beam, chosen), False
        while n_kept and listed_log_p[start + chosen[n_kept - 1]] < floor:
            n_kept -= 1
        for rank in range(n_kept):
            node = state.kept[rank] = listed[start + chosen[rank]]
            has_parents |= first_child[node + 1] > first_child[node]
        if not has_parents or level == last_level:
            break
        for rank in range(n_kept):
            listed[start + chosen[rank]] = -1
        end, stop = stop, start
        for place in range(start, end):
            if listed[place] >= 0:
                listed[stop], listed_log_p[stop] = listed[place], listed_log_p[place]
                stop += 1
    return start, stop, start + chosen[0] if n_kept else -1


@kernel
def search(
    tree: Tree, weights: Weights, vectors: Vectors, allowed: np.ndarray, beam: int, n_out: int
) -> tuple[np.ndarray, np.ndarray]:
    """`(documents, n_out)` nodes, padded with -1, and their log probabilities. The beam's best leaf comes first.

    Then come the most probable of the other leaves and of the cells that were left behind, none inside another.
    """
    n_documents, depth = len(vectors.start) - 1, np.int64(tree.level[-1])
    nodes, log_ps = np.full((n_documents, n_out), -1, np.int32), np.zeros((n_documents, n_out), np.float32)
    problem, state = (tree, weights, vectors, allowed), _new_search(tree, vectors)
    for document in range(n_documents):
        # A cell that is less probable than the leaf which a beam of one reaches cannot hold the answer.
        _, _, greedy = _descend(problem, document, np.int64(1), _NO_FLOOR, depth, state)
        _, stop, winner = _descend(problem, document, beam, state.listed_log_p[greedy] - _ROUNDING, depth, state)
        if winner < 0:  # Now and then the beam loses the very path that set the floor.
            _, stop, winner = _descend(problem, document, beam, _NO_FLOOR, depth, state)
        state.listed_log_p[winner] = np.inf
        for rank in range(best(state.listed_log_p, stop, n_out, state.chosen)):
            node = state.listed[state.chosen[rank]]
            nodes[document, rank], log_ps[document, rank] = node, state.log_p[node]
    return nodes, log_ps


@kernel
def competitors(tree: Tree, weights: Weights, vectors: Vectors, beam: int, level: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells that compete at one level of the first document's search, and their log probabilities."""
    problem, state = (tree, weights, vectors, np.ones(len(tree.parent), np.bool_)), _new_search(tree, vectors)
    start, stop, _ = _descend(problem, np.int64(0), beam, _NO_FLOOR, level, state)
    return state.listed[start:stop], state.listed_log_p[start:stop]


@kernel
def log_probabilities(
    tree: Tree, weights: Weights, vectors: Vectors, nodes: np.ndarray, floors: np.ndarray
) -> np.ndarray:
    """The log probability of each of `(documents, n)` nodes, from its own path. Padding of -1 gets 0.

    A cell whose log probability is below its document's floor shares it out by documents, without a look at the text.
    """
    out, state = np.zeros(nodes.shape, np.float32), _new_search(tree, vectors)
    path = np.empty(tree.level[-1] + 1, np.int64)
    for document in range(len(nodes)):
        for slot, node in enumerate(nodes[document]):
            if node < 0:
                continue
            path[0], n = node, 0
            while tree.parent[path[n]] >= 0 and state.expanded_for[tree.parent[path[n]]] != document:
                path[n + 1] = tree.parent[path[n]]
                n += 1
            while n and state.log_p[path[n]] >= floors[document]:
                _expand(tree, weights, vectors, document, path[n], state)
                n -= 1
            out[document, slot] = state.log_p[path[n]]
            if n:
                out[document, slot] += np.log(tree.n_documents[node] / tree.n_documents[path[n]])
    return out


@kernel
def path_weights(tree: Tree, weights: Weights, features: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """For each feature: the sum, down the path to its node, of its weight for that child less its children's mean."""
    out, rows, entries = np.zeros(len(features), np.float32), np.empty(1, np.uint32), np.empty(1, np.uint32)
    for term, node in enumerate(nodes):
        while node > 0:
            parent = np.int64(tree.parent[node])
            first, width = tree.first_child[parent], tree.first_child[parent + 1] - tree.first_child[parent]
            if width > 1 and _find_rows(weights, parent, features[term : term + 1], rows, entries):
                row = weights.weight[weights.offset[parent] + rows[0] * width :]
                for child in range(width):
                    out[term] += weights.scale[parent] * (np.float32(row[node - first]) - row[child]) / width
            node = parent
    return out
