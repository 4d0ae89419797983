"""Fitting a batch of parents, each from a shard that lasts only as long as its fit."""

from pathlib import Path

import numpy as np

from geovw.errors import GeovwError
from geovw.features.vectors import Vectors
from geovw.runtime.compiled import kernel
from geovw.settings import MAX_BITS, Settings
from geovw.training.memory import table_mb
from geovw.training.parameters import Fitted
from geovw.training.shards import Shard, ShardWriter
from geovw.training.vw import Trainer

# L-BFGS saves a last step that it never evaluated. If that is this much worse than the best it saw, go back.
_WORSE_BY = 1.05
_LOG_PRECISION = 1e-5
_VW_SCORE_LIMIT = 50.0


def fit_batch(
    trainer: Trainer, writer: ShardWriter, parents: list[int], settings: Settings, max_memory_mb: int, out: Path
) -> Fitted:
    features, biases, weights = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)], [np.zeros(0, np.float32)]
    for parent in parents:
        shard = writer.write(parent, out / f"{parent}.vw")
        _check_size(parent, shard, settings, max_memory_mb)
        fitted = _fit_parent(trainer, writer, shard, settings)
        features.append(shard.features)
        biases.append(fitted[0] * np.float32(shard.bias))
        weights.append(fitted[shard.indices].ravel())
        if settings.keep_vw:
            np.savez(out / f"{parent}.npz", rows=shard.rows, features=shard.features, indices=shard.indices)
        else:
            shard.path.unlink()
    n_features = np.array([len(own) for own in features[1:]], np.int64)
    return Fitted(
        np.array(parents, np.int32), n_features, *(np.concatenate(each) for each in (features, biases, weights))
    )


def _check_size(parent: int, shard: Shard, settings: Settings, max_memory_mb: int) -> None:
    if shard.bits > MAX_BITS or 0 < max_memory_mb < table_mb(shard.bits, settings):
        raise GeovwError(
            f"Cell {parent} has {shard.problem.n_classes:,} children and {shard.problem.n_features:,} features. "
            f"Their table of {table_mb(shard.bits, settings):,} MB is more than VW or a job may have: use larger "
            "cells or more levels, or lower bits."
        )


def _fit_parent(trainer: Trainer, writer: ShardWriter, shard: Shard, settings: Settings) -> np.ndarray:
    def objective(weights: np.ndarray) -> float:
        """What VW's L-BFGS minimises and logs: logistic loss plus the L2 penalty, for each row and class."""
        loss = _logistic_loss(weights, writer.vectors, shard.rows, shard.labels, writer.index, shard.bias)
        penalty = 0.5 * settings.l2 * np.square(weights).sum(dtype=np.float64)
        return (loss + penalty) / (shard.problem.n_rows * shard.problem.n_classes)

    weights, losses = trainer.fit(shard, settings, settings.passes)
    if settings.optimizer == "online":
        return weights
    best_pass = min(losses, key=losses.__getitem__)
    tolerated = _WORSE_BY * losses[best_pass] + _LOG_PRECISION
    if objective(weights) > tolerated:
        weights = trainer.fit(shard, settings, max(2, best_pass - 1)).weights
        if objective(weights) > tolerated:
            cause = "Vowpal Wabbit's saved model is worse than its log says. Raise passes or l2."
            raise GeovwError(f"{shard.path}: {cause}")
    return weights


@kernel
def _logistic_loss(
    weights: np.ndarray, vectors: Vectors, rows: np.ndarray, labels: np.ndarray, index: np.ndarray, bias: float
) -> float:
    """The sum of log(1 + exp(-y w·x)) over rows and classes, y being 1 or -1. `weights` is `(indices, classes)`."""
    total, scores = 0.0, np.empty(weights.shape[1])
    for number, row in enumerate(rows):
        for label in range(len(scores)):
            scores[label] = bias * weights[0, label]
        for entry in range(vectors.start[row], vectors.start[row + 1]):
            at, value = index[vectors.feature[entry]], vectors.value[entry]
            if at:
                for label in range(len(scores)):
                    scores[label] += value * weights[at, label]
        for label, score in enumerate(scores):
            margin = score if label == labels[number] else -score
            total += np.log1p(np.exp(-min(max(margin, -_VW_SCORE_LIMIT), _VW_SCORE_LIMIT)))
    return total
