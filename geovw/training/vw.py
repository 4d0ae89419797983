"""Fitting one parent with Vowpal Wabbit. VW accepts many bad inputs in silence, so every fit is checked."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np

from geovw.errors import GeovwError
from geovw.settings import Settings
from geovw.training.memory import class_stride
from geovw.training.shards import Shard
from geovw.training.vw_options import UPDATE_RULES, extra_arguments

# VW's own default can stop while the model is still the class prior.
_TERMINATION = "1e-5"
_NO_PROGRESS_LINES = 2**30
# VW makes its parser's whole queue for every fit. Its default of 256 examples is a third of a small parent's time.
_QUEUED_EXAMPLES = 32
_LOGGED_PASS = re.compile(r"\s*(\d+) (\d+\.\d+)\s*\t")
_SAVED_WEIGHT = np.dtype([("slot", "<u4"), ("weight", "<f4")])


class Fit(NamedTuple):
    weights: np.ndarray
    """`(indices, classes)`."""
    losses: dict[int, float]
    """The objective that L-BFGS logged in each pass. It belongs to the weights from the pass before."""


class Trainer(NamedTuple):
    """A process of `vw_process.py`."""

    process: Any
    complaints: IO[bytes]

    def fit(self, shard: Shard, settings: Settings, passes: int) -> Fit:
        """Train one-against-all logistic regression. With `keep_vw`, VW's model is written beside the shard."""
        n_rows, shape = shard.problem.n_rows, (shard.n_indices, shard.problem.n_classes)
        try:
            reply = self._ask(_arguments(shard, settings, passes), *shape)
        finally:
            shard.path.with_suffix(".cache").unlink(missing_ok=True)
        weights = np.empty(shape, np.float32)
        if "error" in reply:
            cause = reply["error"]
        elif self.process.stdout.readinto(weights) < weights.nbytes:
            cause = "it was killed."
        elif reply["n_seen"] % n_rows or reply["n_seen"] < n_rows * min(passes, 2):
            cause = f"it saw {reply['n_seen']:,.0f} examples, not whole passes over {n_rows:,}. Is the disk full?"
        elif not np.isfinite(weights).all():
            cause = "some weights are not finite."
        elif settings.keep_vw and not holds_weights(shard.path.with_suffix(".model"), weights):
            cause = "its saved model is not whole. Is the disk full?"
        else:
            passes_logged = filter(None, map(_LOGGED_PASS.match, reply["log"]))
            return Fit(weights, {int(line[1]): float(line[2]) for line in passes_logged})
        raise GeovwError(f"{shard.path}: Vowpal Wabbit's fit failed: {cause}")

    def _ask(self, arguments: list[str], n_indices: int, n_classes: int) -> dict[str, Any]:
        sizes = {"n_indices": n_indices, "n_classes": n_classes, "class_stride": class_stride(n_classes)}
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps({"arguments": arguments, **sizes}).encode() + b"\n")
            self.process.stdin.flush()
        if reply := self.process.stdout.readline():
            return json.loads(reply)
        self.complaints.seek(0)
        last_words = self.complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        return {"error": last_words or "it was killed, perhaps for want of memory."}


@contextmanager
def start_trainer() -> Iterator[Trainer]:
    # -P keeps the script's folder, whose modules have common names, off its path.
    command = [sys.executable, "-P", str(Path(__file__).with_name("vw_process.py"))]
    with TemporaryFile() as complaints:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints)
        try:
            yield Trainer(process, complaints)
        finally:
            process.kill()
            process.communicate()


def _arguments(shard: Shard, settings: Settings, passes: int) -> list[str]:
    n_classes, extra = shard.problem.n_classes, extra_arguments(settings.vw_arguments, settings.optimizer)
    arguments = ["--data", shard.path, "--predict_only_model", "--bit_precision", shard.bits]
    arguments += ["--oaa", n_classes, "--indexing", 1, "--loss_function", "logistic", "--noconstant", "--holdout_off"]
    arguments += ["--example_queue_limit", _QUEUED_EXAMPLES]
    if settings.keep_vw:
        arguments += ["--final_regressor", shard.path.with_suffix(".model")]
    if passes > 1:
        arguments += ["--passes", passes, "--cache_file", shard.path.with_suffix(".cache"), "--kill_cache"]
    if settings.optimizer == "bfgs":
        arguments += ["--bfgs", "--l2", settings.l2, "--mem", settings.mem]
        if "--termination" not in extra:
            arguments += ["--termination", _TERMINATION]
    else:
        arguments += ["--learning_rate", settings.learning_rate, "--progress", _NO_PROGRESS_LINES]
        if UPDATE_RULES.isdisjoint(extra):
            arguments += ["--adaptive"]
        if settings.negatives and settings.negatives < n_classes - 1:
            arguments += ["--oaa_subsample", settings.negatives]
    return [*map(str, arguments), *extra]


def holds_weights(model: Path, weights: np.ndarray) -> bool:
    """Whether a VW model file ends with just these weights. It lists the ones that are not zero, after a header."""
    expected, saved = weights[weights != 0], model.read_bytes()
    header_bytes = len(saved) - len(expected) * _SAVED_WEIGHT.itemsize
    return header_bytes > 0 and np.array_equal(np.frombuffer(saved[header_bytes:], _SAVED_WEIGHT)["weight"], expected)
