"""The only module that runs Vowpal Wabbit. VW accepts many bad inputs in silence, so every fit is checked."""

import os
import re
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

import numpy as np
from vowpalwabbit import Workspace

from geovw.errors import GeovwError
from geovw.settings import Settings
from geovw.training.memory import class_stride
from geovw.training.shards import Shard

# VW's own default can stop while the model is still the class prior.
_TERMINATION = "1e-5"
_NO_PROGRESS_LINES = 2**30
_LOGGED_PASS = re.compile(r"\s*(\d+) (\d+\.\d+)\s*\t")


class Fit(NamedTuple):
    weights: np.ndarray
    """`(indices, classes)`."""
    losses: dict[int, float]
    """The objective that L-BFGS logged in each pass. It belongs to the weights from the pass before."""


def schedule_as_batch() -> None:
    """Stop VW's parser and learner threads from interrupting each other at every example, which costs a quarter."""
    with suppress(AttributeError, OSError):  # Only Linux has this policy.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def fit(shard: Shard, settings: Settings, passes: int) -> Fit:
    """Train one-against-all logistic regression. With `keep_vw`, VW's model is written beside the shard."""
    data, n_rows, n_classes = shard.path, shard.problem.n_rows, shard.problem.n_classes
    cache, n_indices = data.with_suffix(".cache"), int(shard.indices.max(initial=0)) + 1
    arguments = ["--data", data, "--predict_only_model", "--bit_precision", shard.bits]
    arguments += ["--oaa", n_classes, "--indexing", 1, "--loss_function", "logistic", "--noconstant", "--holdout_off"]
    if settings.keep_vw:
        arguments += ["--final_regressor", data.with_suffix(".model")]
    if passes > 1:
        arguments += ["--passes", passes, "--cache_file", cache, "--kill_cache"]
    if settings.optimizer == "bfgs":
        arguments += ["--bfgs", "--l2", settings.l2, "--mem", settings.mem, "--termination", _TERMINATION]
    else:
        arguments += ["--adaptive", "--learning_rate", settings.learning_rate, "--progress", _NO_PROGRESS_LINES]
        if settings.negatives and settings.negatives < n_classes - 1:
            arguments += ["--oaa_subsample", settings.negatives]
    try:
        workspace = Workspace(arg_list=[str(argument) for argument in arguments], enable_logging=True)
        n_seen, weights = workspace.get_weighted_examples(), _weights(workspace, n_indices, n_classes)
        workspace.finish()
    except RuntimeError as error:
        raise GeovwError(f"{data}: Vowpal Wabbit failed: {error}") from error
    finally:
        cache.unlink(missing_ok=True)
    log = workspace.get_driver_output()
    if n_seen % n_rows or n_seen < n_rows * min(passes, 2):
        cause = f"it saw {n_seen:,.0f} examples, which is not whole passes over {n_rows:,}. Is the disk full?"
    elif not np.isfinite(weights).all():
        cause = "some weights are not finite."
    else:
        return Fit(weights, {int(line[1]): float(line[2]) for line in map(_LOGGED_PASS.match, log) if line})
    raise GeovwError(f"{data}: Vowpal Wabbit's fit failed: {cause}")


def _weights(workspace: Workspace, n_indices: int, n_classes: int) -> np.ndarray:
    """Asked for one by one. Saving a model takes VW several times as long, as it also formats each weight as text."""
    first = np.arange(n_indices, dtype=np.uint32)[:, None] * class_stride(n_classes)
    wanted = (first + np.arange(n_classes, dtype=np.uint32)).ravel()
    values = map(workspace.get_weight, wanted.data, repeat(0))
    return np.fromiter(values, np.float32, len(wanted)).reshape(n_indices, n_classes)
