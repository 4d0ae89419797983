"""The only module that imports Vowpal Wabbit. It is run as a script, and imports nothing else, to start at once.

VW holds the GIL, ignores Ctrl-C and aborts on a full disk, so it gets a process of its own. Each line of input asks for
one fit. The reply is a line of JSON, then `n_indices` x `n_classes` weights as float32.
"""

import json
import os
import signal
import sys
from array import array
from contextlib import suppress
from itertools import repeat

from vowpalwabbit import Workspace


def fit(arguments: list[str], n_indices: int, n_classes: int, class_stride: int) -> tuple[dict, array]:
    workspace = Workspace(arg_list=arguments, enable_logging=True)
    n_seen, weights = workspace.get_weighted_examples(), array("f", [0]) * (n_indices * n_classes)
    # Asked for one by one. Saving a model takes VW several times as long, as it also formats each weight as text.
    get_weight = super(Workspace, workspace).get_weight  # Its wrapper in Python would double the time.
    for label in range(n_classes):
        slots = range(label, n_indices * class_stride, class_stride)
        weights[label::n_classes] = array("f", map(get_weight, slots, repeat(0)))
    workspace.finish()
    return {"n_seen": n_seen, "log": workspace.get_driver_output()}, weights


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Stops VW's parser and learner threads from interrupting each other at every example, which costs a quarter.
    with suppress(AttributeError, OSError):  # Only Linux has this policy.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # VW's own warnings must not mix with the replies.
    for request in sys.stdin:
        try:
            reply, weights = fit(**json.loads(request))
        except RuntimeError as error:
            reply, weights = {"error": str(error)}, array("f")
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.write(weights)
        replies.flush()


if __name__ == "__main__":
    main()
