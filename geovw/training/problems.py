"""Each parent's classification problem, and their division into batches of about equal work."""

import heapq

import numpy as np

from geovw.grids.tree import Layout, Tree

# Opening a workspace costs about as much as one class of this many documents.
_OVERHEAD_DOCUMENTS = 200


def batch_parents(tree: Tree, batch: int, n_batches: int, *, root: bool) -> list[int]:
    """The root, or else the other parents that fall to one batch, dearest first. One child needs no model."""
    n_children = tree.n_children
    parents = np.flatnonzero((n_children > 1) & ((tree.level == 0) == root))
    cost = tree.n_documents[parents].astype(np.int64) * (n_children[parents] + 1) + _OVERHEAD_DOCUMENTS
    loads = [(0, index) for index in range(n_batches)]
    mine = []
    for rank in np.argsort(-cost, kind="stable"):
        load, index = loads[0]
        heapq.heapreplace(loads, (load + int(cost[rank]), index))
        if index == batch:
            mine.append(int(parents[rank]))
    return mine


def examples(tree: Tree, layout: Layout, parent: int) -> tuple[np.ndarray, np.ndarray]:
    """A parent's training rows and the child of each, from 0. They are shuffled, as the online rule needs."""
    sizes = tree.n_documents[tree.first_child[parent] : tree.first_child[parent + 1]]
    shuffle = np.random.default_rng(parent).permutation(sizes.sum())
    return layout.rows(tree, parent)[shuffle], np.repeat(np.arange(len(sizes)), sizes)[shuffle]
