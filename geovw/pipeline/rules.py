"""The functions that the Snakemake rules call, so that the rule files only declare."""

import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from filelock import AcquireReturnProxy, FileLock, Timeout

from geovw.errors import PREFIX, GeovwError
from geovw.pipeline import demands
from geovw.pipeline.job import Job
from geovw.pipeline.plan import Plan, job_stamp
from geovw.pipeline.study import Study

LOCK_FILE = ".geovw.lock"


def locked(folder: Path) -> AcquireReturnProxy:
    """Take a folder for one run. Unlike Snakemake's own lock, this one dies with its holder."""
    try:
        return FileLock(folder / LOCK_FILE, timeout=0, thread_local=False).acquire()
    except Timeout:
        raise GeovwError(f"{folder}: another run is working here. Wait for it to end.") from None


# The cache keeps the lock until the process ends, and lets a workflow import this one as a module twice.
_lock_for_good = cache(locked)


def or_exit(action: Callable[[], Any]) -> Any:
    """Snakemake would bury a user's mistake in a traceback, even a SystemExit. No job has started yet."""
    try:
        return action()
    except GeovwError as error:
        print(f"{PREFIX}{error}", file=sys.stderr, flush=True)
        os._exit(1)


class Rules:
    def __init__(self, config: dict[str, Any], workflow: Any) -> None:
        on_this_machine = workflow.local_exec and workflow.is_main_process
        self.study: Study = or_exit(lambda: Study(config, on_this_machine=on_this_machine))
        self.plan, self._results = Plan(self.study), dict[str, str]()
        if workflow.is_main_process and not workflow.dryrun:
            or_exit(lambda: _lock_for_good(Path.cwd()))
        if on_this_machine and "mem_mb" not in workflow.global_resources:
            # So that jobs which fit one at a time do not run at once.
            workflow.register_resource("mem_mb", self.study.max_memory_mb)

    def metrics_files(self, _wildcards: Any = None) -> list[str]:
        return [f"{folder}/metrics.json" for folder in self.study.configurations]

    def job_folder(self, wildcards: Any, rule: str) -> str:
        if "digest" in wildcards.keys():  # noqa: SIM118 (wildcards are a list of values with names)
            return f"work/{wildcards.corpus}/{rule}/{wildcards.digest}/{wildcards.number}"
        configuration = or_exit(lambda: self.study.find(**dict(wildcards.items())))
        if configuration.folder not in self._results:
            self._results[configuration.folder] = or_exit(lambda: self.plan.result(configuration))
        return self._results[configuration.folder]

    def of(self, stage: str) -> "Stage":
        return Stage(self, stage)


class Stage:
    """The input, parameter and resource functions of one stage's rule."""

    def __init__(self, rules: Rules, name: str) -> None:
        self._rules, self.output = rules, f"work/{{corpus}}/{name}/{{digest}}/{{number}}"
        self._name = name

    def _job(self, wildcards: Any, threads: int = 1) -> Job:
        return Job(Path(self._rules.job_folder(wildcards, self._name)), threads, self._rules.study.max_memory_mb)

    def inputs(self, wildcards: Any) -> list[str]:
        return [str(folder) for folder in self._job(wildcards).inputs]

    def folder(self, wildcards: Any) -> str:
        return str(self._job(wildcards).output)

    def stamp(self, wildcards: Any) -> str:
        return job_stamp(self._job(wildcards))

    def priority(self, wildcards: Any) -> int:
        """The root is the longest single fit, so it starts first."""
        return 2 if self._job(wildcards).step["root"] else 1

    def threads(self, wildcards: Any) -> int:
        """Only a blend of several kinds of evidence has enough to fit for a second thread to pay."""
        return 2 if self._job(wildcards).settings.evidence else 1

    def mem_mb(self, wildcards: Any, threads: int, attempt: int) -> int:
        return demands.memory_mb(self._job(wildcards, threads), attempt)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return demands.runtime_minutes(self._job(wildcards), attempt)
