"""Joining the batches' weights into the arrays that the beam search reads."""

import numpy as np

from geovw.grids.tree import Tree
from geovw.settings import Settings
from geovw.training.parameters import END_OF_ROWS, Fitted, Weights


def merge(batches: list[Fitted], tree: Tree, n_features: int, settings: Settings) -> Weights:
    """The result is the same however the parents were divided into batches."""
    n_nodes, n_children = len(tree.parent), tree.n_children.astype(np.int64)
    n_rows = np.zeros(n_nodes, np.int64)
    for batch in batches:
        n_rows[batch.parent] = batch.n_features
    first_row = np.concatenate([[0], np.cumsum(n_rows + (n_children > 1))])
    offset = np.concatenate([[0], np.cumsum(n_rows * n_children)])
    feature, directory = np.full(first_row[-1], END_OF_ROWS, np.int32), np.empty(first_row[-1], np.uint32)
    weight = np.empty(offset[-1], np.int8 if settings.compact else np.float32)
    bias, scale = np.zeros(n_nodes, np.float32), np.ones(n_nodes, np.float32)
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
        for parent, its_features, its_bias, values in zip(batch.parent, *pieces, strict=False):
            bias[tree.first_child[parent] : tree.first_child[parent + 1]] = its_bias
            if settings.compact and values.any():
                scale[parent] = max(values.max(), -values.min()) / np.iinfo(np.int8).max
                values = np.rint(values / scale[parent]).astype(np.int8)
            order, (low, high) = np.argsort(its_features), first_row[parent : parent + 2]
            weight[offset[parent] : offset[parent + 1]] = values.reshape(-1, len(its_bias))[order].ravel()
            feature[low : high - 1] = its_features[order]
            bucket = its_features.astype(np.int64) * (((high - low) << 32) // n_features) >> 32
            sizes = np.bincount(bucket, minlength=high - low)
            directory[low:high] = np.cumsum(sizes) - sizes
    return Weights(first_row, feature, directory, n_features, offset, weight, scale, bias, float(settings.sharpness))
