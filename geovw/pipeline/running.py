"""Running a job so that its output is whole or absent, and so that no later job uses one that was damaged since."""

import resource
import sys
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType

from geovw.errors import GeovwError
from geovw.pipeline.task import Task
from geovw.runtime import files

_RECORD_FILE = ".record.json"
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def stage_module(stage: str) -> ModuleType:
    return import_module(f"geovw.pipeline.stages.{stage}")


def run(stage: str, task: Task, stamp: str | None = None) -> None:
    """A `stamp` is kept for `is_done`. Snakemake keeps its own."""
    # The same job of an earlier run may still be at work, if Snakemake alone was killed.
    with files.file_lock(task.output.with_name(f".lock-{task.share}")):
        files.remove_drafts(task.output.parent, task.output.name)
        costs = {job: cost for folder in task.inputs for job, cost in _checked_record(folder)["costs"].items()}
        started = time.perf_counter()
        with files.atomic_write(task.output) as draft:
            draft.mkdir()
            stage_module(stage).run(task, draft)
            # Snakemake's benchmark looks at a long job's memory only twice a minute, and so misses its peak.
            processes = [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN] if stage == "fit" else [resource.RUSAGE_SELF]
            peak_mb = max(resource.getrusage(who).ru_maxrss for who in processes) * _BYTES_PER_RSS_UNIT // 10**6
            seconds = round(time.perf_counter() - started, 2)
            costs[str(task.output)] = {"stage": stage, "seconds": seconds, "peak_mb": peak_mb}
            files.write_json(draft / _RECORD_FILE, {"sizes": files.file_sizes(draft), "costs": costs, "stamp": stamp})
        if stage == "result":
            files.write_json(Path(task.step["folder"], "cost.json"), costs)


def is_done(task: Task, stamp: str) -> bool:
    if task.stage == "result" and not Path(task.step["folder"], "cost.json").exists():
        return False
    try:
        return files.read_json(task.output / _RECORD_FILE)["stamp"] == stamp
    except (FileNotFoundError, ValueError):
        return False


def _checked_record(output: Path) -> dict:
    """Stop at a damaged input, and delete it so that the next run makes it again."""
    maker = Task(output)
    # A prepared corpus refers to the text where it was read. It goes too, or Snakemake would see no gap to fill.
    for used in [*maker.folders("read"), output]:
        try:
            record = files.read_json(used / _RECORD_FILE)
            damage = files.size_mismatch(used.absolute(), record["sizes"])
        except (FileNotFoundError, ValueError):
            damage = f"{used.absolute()}: the folder is damaged or missing."
        if damage:
            files.discard(output)
            files.discard(used)
            raise GeovwError(f"{damage} Run the same command again to make it afresh.")
    return record
