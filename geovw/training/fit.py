"""Fitting a batch of parents from their shards."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from geovw.errors import GeovwError
from geovw.grids.tree import Layout, Tree
from geovw.runtime.files import link_or_copy, read_json
from geovw.settings import Settings
from geovw.training import vw
from geovw.training.problems import examples

# L-BFGS saves a last step that it never evaluated. If that is this much worse than the best it saw, go back.
_WORSE_BY = 1.05
_LOG_PRECISION = 1e-5
_ROWS_AT_ONCE = 50_000


class Rows(NamedTuple):
    """The layout of `Vectors`, whose own module would make every fit import numba."""

    start: np.ndarray
    feature: np.ndarray
    value: np.ndarray


class Fitted(NamedTuple):
    """Parent p has `n_features[p]` features, each with a row of one weight a child; all lie end to end."""

    parent: np.ndarray
    n_features: np.ndarray
    feature: np.ndarray
    bias: np.ndarray
    weight: np.ndarray


def fit_batch(shards: Path, tree: Tree, layout: Layout, rows: Rows, settings: Settings, out: Path) -> Fitted:
    """`rows` are the vectors that the shards were written from."""
    listed = read_json(shards / "shards.json")
    features, biases, weights = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)], [np.zeros(0, np.float32)]
    # Features that a parent leaves out get -1.
    index = np.full(rows.feature.max(initial=0) + 1, -1, np.int32)
    for shard in listed:
        parent = shard["parent"]
        data, model, table = shards / f"{parent}.vw", out / f"{parent}.model", shards / f"{parent}.features.npy"
        feature, indices = _checked_features(data, table, shard)
        index[feature] = indices

        def objective(weights: np.ndarray, parent: int = parent, bias: float = shard["bias"]) -> float:
            return _objective(weights, rows, *examples(tree, layout, parent), index, bias, settings.l2)

        fitted = _fit_parent(data, model, shard, int(indices.max(initial=0)) + 1, settings, objective)
        index[feature] = -1
        features.append(feature)
        biases.append(fitted[0] * np.float32(shard["bias"]))
        weights.append(fitted[indices].ravel())
        if settings.keep_vw:
            link_or_copy(data, out / data.name)
    return Fitted(
        np.array([shard["parent"] for shard in listed], np.int32),
        np.array([shard["n_features"] for shard in listed], np.int64),
        *(np.concatenate(arrays) for arrays in (features, biases, weights)),
    )


def _checked_features(data: Path, table: Path, shard: dict[str, Any]) -> np.ndarray:
    """A shard's features and their VW indices. VW would train on a shard that is cut short, without a word."""
    checksum = 0
    with data.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    try:
        if checksum == shard["crc32"]:
            return np.load(table)
    except (ValueError, EOFError):
        pass
    raise GeovwError(f"{data}: the shard is damaged or cut short. Delete {data.parent} and run again.")


def _fit_parent(
    data: Path,
    model: Path,
    shard: dict[str, Any],
    n_indices: int,
    settings: Settings,
    objective: Callable[[np.ndarray], float],
) -> np.ndarray:
    def fit(passes: int) -> vw.Fit:
        sizes = {name: shard[name] for name in ("n_rows", "n_classes", "bits")}
        return vw.fit(data, model, settings, n_indices=n_indices, passes=passes, **sizes)

    weights, losses = fit(settings.passes)
    if settings.optimizer == "online":
        return weights
    best_pass = min(losses, key=losses.__getitem__)
    tolerated = _WORSE_BY * losses[best_pass] + _LOG_PRECISION
    if objective(weights) > tolerated:
        weights = fit(max(2, best_pass - 1)).weights
        if objective(weights) > tolerated:
            raise GeovwError(f"{data}: Vowpal Wabbit's saved model is worse than its log says. Raise passes or l2.")
    return weights


def _objective(
    weights: np.ndarray, all_rows: Rows, rows: np.ndarray, labels: np.ndarray, index: np.ndarray, bias: float, l2: float
) -> float:
    """What VW's L-BFGS minimises and logs: logistic loss plus the L2 penalty, for each row and class."""
    from scipy.sparse import csr_array

    start, feature, value = all_rows
    weights = np.ascontiguousarray(weights)
    total = 0.5 * l2 * float(np.square(weights).sum(dtype=np.float64))
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[first : first + _ROWS_AT_ONCE]
        lengths = start[some + 1] - start[some]
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.arange(bounds[-1]) + np.repeat(start[some] - bounds[:-1], lengths)
        columns = index[feature[entries]]
        values = value[entries] * (columns >= 0)
        matrix = csr_array((values, np.maximum(columns, 0), bounds), shape=(len(some), len(weights)))
        scores = np.clip(matrix @ weights + bias * weights[0], -50, 50)
        scores[np.arange(len(some)), labels[first : first + _ROWS_AT_ONCE]] *= -1
        total += float(np.logaddexp(0, scores).sum(dtype=np.float64))
    return total / (len(rows) * weights.shape[1])
