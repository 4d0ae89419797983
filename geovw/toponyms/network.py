"""A small dense network, and the named features that it reads."""

from typing import NamedTuple

import numpy as np

from geovw.errors import GeovwError
from geovw.runtime.compiled import inner, kernel


class Network(NamedTuple):
    """logit = relu(relu(m @ mention + p @ pair) @ hidden) @ output, for a mention's features m and a pair's p.

    A constant feature stands in for biases.
    """

    mention: np.ndarray
    pair: np.ndarray
    hidden: np.ndarray
    output: np.ndarray


def features(scalars: str, **groups: int) -> np.dtype:
    """A record of named features. Each group is an array, such as a choice among several things."""
    return np.dtype([*((name, "f4") for name in scalars.split()), *((name, "f4", (n,)) for name, n in groups.items())])


def feature_names(record: np.dtype) -> list[str]:
    """
    >>> feature_names(features("size", kind=2))
    ['size', 'kind.0', 'kind.1']
    """
    if record.names:
        return [f"{name}.{rest}".rstrip(".") for name in record.names for rest in feature_names(record[name])]
    return [str(at) for at in range(record.shape[0])] if record.shape else [""]


def as_matrix(records: np.ndarray) -> np.ndarray:
    return records.view(np.float32).reshape(len(records), records.itemsize // np.dtype(np.float32).itemsize)


def arranged(weights: np.ndarray, fitted_names: list[str], names: list[str]) -> np.ndarray:
    """`(networks, features, units)` of weights, by today's features. One that is newer than the weights gets none."""
    if fitted_names == names:
        return weights
    if unknown := set(fitted_names) - set(names):
        raise GeovwError(f"The model's scorer of names reads {min(unknown)}, which this geovw lacks. Upgrade geovw.")
    result = np.zeros((len(weights), len(names), weights.shape[2]), np.float32)
    result[:, [names.index(name) for name in fitted_names]] = weights
    return result


@kernel
def logits(network: Network, mentions: np.ndarray, pairs: np.ndarray, start: np.ndarray) -> np.ndarray:
    """A logit for each row of `pairs`. Mention i has the rows from `start[i]` to `start[i + 1]`."""
    n_first, n_second = network.hidden.shape
    shared, first = np.empty(n_first, np.float32), np.empty(n_first, np.float32)
    second, result = np.empty(n_second, np.float32), np.empty(len(pairs), np.float32)
    active = np.empty(max(mentions.shape[1], pairs.shape[1], n_first) + 4, np.uint32)
    for mention in range(len(mentions)):
        for unit in range(n_first):
            shared[unit] = 0
        _add_product(shared, mentions[mention], network.mention, active)
        for pair in range(start[mention], start[mention + 1]):
            for unit in range(n_first):
                first[unit] = shared[unit]
            _add_product(first, pairs[pair], network.pair, active)
            for unit in range(n_first):
                first[unit] = max(first[unit], np.float32(0))
            for unit in range(n_second):
                second[unit] = 0
            _add_product(second, first, network.hidden, active)
            total = np.float32(0)
            for unit in range(n_second):
                total += max(second[unit], np.float32(0)) * network.output[unit]
            result[pair] = total
    return result


@inner
def _add_product(total: np.ndarray, values: np.ndarray, weights: np.ndarray, active: np.ndarray) -> None:
    """total += values @ weights. Most values are 0 and are skipped; the rest go four at a time, to save on stores."""
    n = 0
    for row in range(len(values)):
        active[n] = row
        n += values[row] != 0
    for at in range(0, n - 3, 4):
        a, b, c, d = active[at], active[at + 1], active[at + 2], active[at + 3]
        value_a, value_b, value_c, value_d = values[a], values[b], values[c], values[d]
        for unit in range(len(total)):
            total[unit] += (
                value_a * weights[a, unit]
                + value_b * weights[b, unit]
                + value_c * weights[c, unit]
                + value_d * weights[d, unit]
            )
    for at in range(n - n % 4, n):
        a, value_a = active[at], values[active[at]]
        for unit in range(len(total)):
            total[unit] += value_a * weights[a, unit]
