"""Running one result's jobs in this process, with the plan and the stages that Snakemake's rules use.

Starting Snakemake and a Python for each job takes longer than the whole work on a corpus of a few thousand documents.
"""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from geovw.pipeline.progress import Progress
from geovw.pipeline.running import is_done, run, stage_module
from geovw.pipeline.staleness import job_stamp
from geovw.pipeline.task import Task
from geovw.runtime.files import digest


def run_directly(result_job: Path, cores: int, max_memory_mb: int = 0, *, quiet: bool = True) -> None:
    """Run the jobs behind a result that are missing or stale, each as soon as its inputs are there."""
    waiting: dict[Path, Task] = {}

    @cache
    def stamp(output: Path) -> str:
        """Covers the job and all before it."""
        task = Task(output, cores, max_memory_mb)
        whole = digest([job_stamp(task), *map(stamp, task.inputs)])
        if not is_done(task, whole):
            waiting[output] = task
        return whole

    stamp(result_job)
    for task in waiting.values():
        stage_module(task.stage)  # Threads that import a library at once may see it half made.
    with closing(Progress(quiet=quiet)) as progress, ThreadPoolExecutor(cores) as pool:
        try:
            _in_order(waiting, lambda task: run(task.stage, task, stamp(task.output)), pool, cores, progress)
        except BaseException:
            for task in waiting.values():
                task.cancel()
            raise


def _in_order(
    tasks: dict[Path, Task], work: Callable[[Task], None], pool: ThreadPoolExecutor, cores: int, progress: Progress
) -> None:
    order = TopologicalSorter({output: sorted(tasks.keys() & set(task.inputs)) for output, task in tasks.items()})
    order.prepare()
    ready: list[Task] = []
    running: dict[Future[None], Task] = {}
    while order.is_active():
        ready += [tasks[output] for output in order.get_ready()]
        ready.sort(key=lambda task: task.step.get("root", False))  # The longest single fit starts first.
        if not running and (len(ready) == 1 or cores == 1):
            progress.started(ready[-1].stage)
            work(ready[-1])  # In this thread, which Ctrl-C reaches.
            finished = [ready.pop()]
        else:
            while ready and len(running) < cores:
                progress.started(ready[-1].stage)
                running[pool.submit(work, ready[-1])] = ready[-1]
                ready.pop()
            finished = []
            for job in wait(running, return_when=FIRST_COMPLETED).done:
                job.result()
                finished.append(running.pop(job))
        for task in finished:
            order.done(task.output)
            progress.finished(len(tasks))
