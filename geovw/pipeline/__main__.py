"""Runs one job of the workflow: `python -m geovw.pipeline --job work/CORPUS/STAGE/DIGEST/NUMBER`."""

import argparse
import resource
import sys
import time
from pathlib import Path

from geovw.corpus.no_pandas import do_without_pandas
from geovw.errors import reported_briefly
from geovw.pipeline import stages
from geovw.pipeline.integrity import check_inputs, record_sizes
from geovw.pipeline.job import Job
from geovw.runtime.files import atomic_write, file_lock, read_json, remove_drafts, write_json

COST_FILE = ".cost.json"


def run(job: Job) -> None:
    # The same job of an earlier run may still be at work, if Snakemake alone was killed.
    with file_lock(job.output.with_name(f".lock-{job.number}")):
        remove_drafts(job.output.parent, job.output.name)
        if "folder" in job.step:
            remove_drafts(Path(job.step["folder"]))
        check_inputs(job)
        _make(job)


def _make(job: Job) -> None:
    started, stage = time.perf_counter(), job.step["stage"]
    with atomic_write(job.output) as draft:
        draft.mkdir()
        if stage == "result":
            from geovw.pipeline.result import result

            result(job, draft)
        else:
            getattr(stages, stage)(job, draft)
        peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        own = {"stage": stage, "seconds": round(time.perf_counter() - started, 2), "peak_mb": peak_bytes // 10**6}
        costs = {str(job.output): own}
        for folder in job.inputs:
            costs |= read_json(folder / COST_FILE)
        write_json(draft / COST_FILE, costs)
        record_sizes(draft)
    if stage == "result":
        write_json(Path(job.step["folder"], "cost.json"), costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--max-memory-mb", type=int, default=0, help="0 for no limit")
    arguments = parser.parse_args()
    do_without_pandas()
    with reported_briefly():
        run(Job(arguments.job, arguments.threads, arguments.max_memory_mb))


if __name__ == "__main__":
    main()
