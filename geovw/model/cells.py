"""A model's cells, and their probabilities for texts, for researchers who bring their own decoding."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, vstack
from scipy.special import softmax

from geovw.blend.combiner import Combiner
from geovw.evidence.base import Texts
from geovw.grids.boxes import Boxes
from geovw.grids.tree import Tree
from geovw.model.locator import Locator, batches_of
from geovw.runtime.threads import available_cores, in_threads

LEAST_PROBABILITY = 1e-5


def leaf_table(locator: Locator, boxes: Boxes) -> pd.DataFrame:
    tree, leaves = locator.tree, locator.tree.leaves
    lat, lon = locator.sites.degrees(leaves).T
    columns = {"node": leaves, "parent": tree.parent[leaves], "level": tree.level[leaves], "lat": lat, "lon": lon}
    columns |= {"n_documents": tree.n_documents[leaves], "spread_km": tree.spread_km[leaves]}
    return pd.DataFrame(columns | dict(zip(("south", "west", "north", "east"), boxes.degrees[leaves].T, strict=True)))


def leaf_probabilities(locator: Locator, combiner: Combiner, texts: Texts, threads: int | None) -> csr_array:
    """The classifier's own where the best cell answers, and otherwise the blend's. A blank text's row is empty."""
    tree = locator.tree
    leaves, to_leaves = tree.leaves, _shares_of_leaves(tree)

    def of_classifier(batch: Texts) -> tuple[csr_array, np.ndarray]:
        query, _ = locator.propose(batch)
        scores = locator.ranker.scores(locator.ranker.read(query.bags), np.tile(leaves, (len(batch[0]), 1)))
        return csr_array(softmax(scores, axis=1)), query.tokens.blank

    def of_blend(batch: Texts) -> tuple[csr_array, np.ndarray]:
        candidates = locator.candidates(batch)
        combiner.fall_back(candidates, mass := combiner.masses(candidates))
        document, slot = np.nonzero(candidates.site >= 0)
        entries = mass.sum(axis=1)[document, slot], (document, locator.sites.node[candidates.site[document, slot]])
        return csr_array(entries, shape=(len(mass), len(tree.parent))) @ to_leaves, candidates.blank

    def pruned(batch: Texts) -> csr_array:
        chances, blank = of_classifier(batch) if combiner.settings["combine"] == "cell" else of_blend(batch)
        chances = csr_array(chances * (chances >= LEAST_PROBABILITY))
        return csr_array(diags_array(~blank / np.maximum(chances.sum(axis=1), LEAST_PROBABILITY)) @ chances)

    parts = in_threads(pruned, batches_of(texts), threads or available_cores())
    return csr_array(vstack([csr_array((0, len(leaves))), *parts]))


def _shares_of_leaves(tree: Tree) -> csr_array:
    """`(nodes, leaves)`: each leaf's share of the documents of itself and of each cell above it."""
    nodes, columns, entries = tree.leaves, np.arange(len(tree.leaves)), []
    while len(nodes):
        entries.append((tree.n_documents[tree.leaves[columns]] / tree.n_documents[nodes], nodes, columns))
        nodes, columns = tree.parent[nodes][nodes > 0], columns[nodes > 0]
    shares, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return csr_array((shares, (rows, columns)), shape=(len(tree.parent), len(tree.leaves)))
