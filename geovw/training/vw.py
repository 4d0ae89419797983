"""The only module that runs Vowpal Wabbit. VW accepts many bad inputs in silence, so every fit is checked."""

import os
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from vowpalwabbit import Workspace

from geovw.errors import GeovwError
from geovw.settings import Settings
from geovw.training.memory import class_stride

# VW's own default can stop while the model is still the class prior.
_TERMINATION = "1e-5"
_LOGGED_PASS = re.compile(r"\s*(\d+) (\d+\.\d+)\s*\t")
_WEIGHT_RECORD = np.dtype([("index", "<u4"), ("weight", "<f4")])


class Fit(NamedTuple):
    weights: np.ndarray
    """`(indices, classes)`."""
    losses: dict[int, float]
    """The objective that L-BFGS logged in each pass. It belongs to the weights from the pass before."""


def schedule_as_batch() -> None:
    """Stop VW's parser and learner threads from interrupting each other at every example, which costs a quarter."""
    with suppress(AttributeError, OSError):  # Only Linux has this policy.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def fit(
    data: Path, model: Path, settings: Settings, *, n_rows: int, n_classes: int, n_indices: int, bits: int, passes: int
) -> Fit:
    """Train one-against-all logistic regression on `data`, whose features are 0 to `n_indices` - 1."""
    cache = model.with_suffix(".cache")
    arguments = ["--data", data, "--final_regressor", model, "--predict_only_model", "--bit_precision", bits]
    arguments += ["--oaa", n_classes, "--indexing", 1, "--loss_function", "logistic", "--noconstant", "--holdout_off"]
    if passes > 1:
        arguments += ["--passes", passes, "--cache_file", cache, "--kill_cache"]
    if settings.optimizer == "bfgs":
        arguments += ["--bfgs", "--l2", settings.l2, "--mem", settings.mem, "--termination", _TERMINATION]
    else:
        arguments += ["--adaptive", "--learning_rate", settings.learning_rate, "--progress", 2**30]
        if settings.negatives and settings.negatives < n_classes - 1:
            arguments += ["--oaa_subsample", settings.negatives]
    try:
        workspace = Workspace(arg_list=[str(argument) for argument in arguments], enable_logging=True)
        n_seen = workspace.get_weighted_examples()
        workspace.finish()
    except RuntimeError as error:
        raise GeovwError(f"{data}: Vowpal Wabbit failed: {error}") from error
    finally:
        cache.unlink(missing_ok=True)
    log = workspace.get_driver_output()
    weights = _read_weights(model, n_indices, n_classes)
    if n_seen % n_rows or n_seen < n_rows * min(passes, 2):
        cause = f"it saw {n_seen:,.0f} examples, which is not whole passes over {n_rows:,}. Is the disk full?"
    elif not np.isfinite(weights).all():
        cause = "some weights are not finite."
    else:
        return Fit(weights, {int(line[1]): float(line[2]) for line in map(_LOGGED_PASS.match, log) if line})
    raise GeovwError(f"{data}: Vowpal Wabbit's fit failed: {cause}")


def _read_weights(model: Path, n_indices: int, n_classes: int) -> np.ndarray:
    """Read the model file, which is a hundred times quicker than asking VW for each weight."""
    stride = class_stride(n_classes)
    weights = np.zeros(n_indices * stride, np.float32)
    try:
        with model.open("rb") as file:
            # Version; id; 25 bytes of label range, bits, topics and n-gram counts; options; checksum.
            for gap_bytes in (0, 0, 25, 0):
                file.seek(gap_bytes, 1)
                file.seek(struct.unpack("<I", file.read(4))[0], 1)
            # One flag: whether the optimiser's state was saved as well.
            file.seek(1, 1)
            records = np.frombuffer(file.read(), _WEIGHT_RECORD)
        weights[records["index"]] = records["weight"]
    except (struct.error, ValueError, IndexError) as error:
        raise GeovwError(f"{model}: Vowpal Wabbit's model is cut short or not as expected.") from error
    return weights.reshape(n_indices, stride)[:, :n_classes]
