"""Runs one job of the workflow, as a rule's command does: `python -m geovw.pipeline STAGE --job FOLDER ...`."""

import argparse
from pathlib import Path

from geovw.errors import reported_briefly
from geovw.pipeline.running import run
from geovw.pipeline.task import STEP_FILE, Task

_INPUTS = ("download", "read", "corpus", "tokens", "features", "grid", "fits", "embed", "counts")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("stage")
parser.add_argument("--job", type=Path, required=True, help=f"The folder to make, beside its step's {STEP_FILE}.")
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("--max-memory-mb", type=int, default=0, help="0 for no limit.")
for name in _INPUTS:
    parser.add_argument(f"--{name}", nargs="*", metavar="FOLDER")

if __name__ == "__main__":
    given = parser.parse_args()
    needs = {name: folders for name in _INPUTS if (folders := getattr(given, name))}
    with reported_briefly():
        run(given.stage, Task(given.job, given.threads, given.max_memory_mb, needs))
