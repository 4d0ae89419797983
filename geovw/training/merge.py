"""Joining the batches' weights into the arrays that the beam search reads."""

import numpy as np

from geovw.compiled import kernel
from geovw.decode.beam import Weights
from geovw.grids.tree import Tree
from geovw.settings import Settings
from geovw.training.fit import Fitted


def merge(batches: list[Fitted], tree: Tree, n_features: int, settings: Settings) -> Weights:
    """The result is the same however the parents were divided into batches."""
    n_nodes, n_children = len(tree.parent), tree.n_children.astype(np.int64)
    bias, scale = np.zeros(n_nodes, np.float32), np.ones(n_nodes, np.float32)
    features: dict[int, np.ndarray] = {}
    weights: dict[int, np.ndarray] = {}
    for batch in batches:
        widths = n_children[batch.parent]
        pieces = (
            np.split(array, np.cumsum(lengths)[:-1])
            for array, lengths in (
                (batch.feature, batch.n_features),
                (batch.bias, widths),
                (batch.weight, batch.n_features * widths),
            )
        )
        for parent, its_features, its_bias, its_weights in zip(batch.parent, *pieces, strict=False):
            features[parent], weights[parent] = its_features, its_weights
            bias[tree.first_child[parent] : tree.first_child[parent + 1]] = its_bias

    sizes = np.zeros(n_nodes + 1, np.int64)
    feature_start = np.zeros(n_features + 1, np.int64)
    for parent, its_features in features.items():
        sizes[parent + 1] = len(weights[parent])
        feature_start[its_features + 1] += 1
    offset, feature_start = np.cumsum(sizes), np.cumsum(feature_start)
    weight = np.empty(offset[-1], np.int8 if settings.compact else np.float32)
    entries, filled = np.empty((feature_start[-1], 2), np.int32), feature_start.copy()
    for parent in sorted(features):
        _enter(features[parent], parent, filled, entries)
        values = weights[parent]
        if settings.compact and values.any():
            scale[parent] = max(values.max(), -values.min()) / 127
            values = np.rint(values / scale[parent])
        weight[offset[parent] : offset[parent + 1]] = values
    return Weights(feature_start, entries, offset, weight, scale, bias, float(settings.sharpness))


@kernel
def _enter(features: np.ndarray, parent: int, filled: np.ndarray, entries: np.ndarray) -> None:
    for row, feature in enumerate(features):
        entries[filled[feature], 0], entries[filled[feature], 1] = parent, row
        filled[feature] += 1
