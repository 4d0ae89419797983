# The study, and the functions that the rules share.
#
# A {step} is the digest of a stage's own settings and of the steps before it, so configurations share the work that is
# the same. Its jobs are numbered by {share}. work/{corpus}/{stage}/{step}/step.json spells the digest out.

import os
import sys
from pathlib import Path

from geovw.errors import PREFIX, GeovwError
from geovw.pipeline.launch import lock_until_exit
from geovw.pipeline.plan import Plan
from geovw.pipeline.staleness import job_stamp
from geovw.pipeline.study import Study
from geovw.pipeline.task import Task

PROCESS_MB, THREAD_MB = 600, 200
# Times are several times what one slow core takes, since a job that is cut off wastes more than one that waits.
SECONDS_PER_MB, SECONDS_PER_SOURCE_MB, LEAST_MINUTES = 0.2, 5.0, 10


def or_exit(action):
    """Snakemake would bury a user's mistake in a traceback, even a SystemExit. No job has started yet."""
    try:
        return action()
    except GeovwError as error:
        print(f"{PREFIX}{error}", file=sys.stderr, flush=True)
        os._exit(1)


ON_THIS_MACHINE = workflow.local_exec and workflow.is_main_process
STUDY = or_exit(lambda: Study(config, on_this_machine=ON_THIS_MACHINE))
PLAN = Plan(STUDY)
RESULT_JOBS = {}  # For each result's folder that this run has asked for.

if workflow.is_main_process and not workflow.dryrun:
    or_exit(lambda: lock_until_exit(Path.cwd()))
if ON_THIS_MACHINE and "mem_mb" not in workflow.global_resources:
    # So that jobs which fit one at a time do not run at once.
    workflow.register_resource("mem_mb", STUDY.max_memory_mb)

# The commands of an imported module cannot see its variables, but they see `workflow`. Values written into a command
# or into params would rerun every job on another machine.
workflow.geovw_job = [sys.executable, "-m", "geovw.pipeline"]
workflow.geovw_report = [sys.executable, "-m", "geovw.report"]
workflow.geovw_max_memory_mb = STUDY.max_memory_mb or 0


wildcard_constraints:
    corpus=r"[\w-]+",
    step=r"[0-9a-f]{12}",
    share=r"\d+",
    experiment=r"[\w.+-]+",
    grid=r"[a-z]+",
    size=r"[\w.+-]+",
    sf=r"\d+",
    depth=r"\d+|auto",


def result_job(configuration):
    if configuration.folder not in RESULT_JOBS:
        RESULT_JOBS[configuration.folder] = or_exit(lambda: PLAN.result(configuration))
    return RESULT_JOBS[configuration.folder]


class Stage:
    """The input, parameter and resource functions of one rule."""

    def __init__(self, name):
        self.name = name

    def task(self, wildcards, threads=1):
        if self.name == "result":
            return Task(Path(result_job(or_exit(lambda: STUDY.find(**wildcards)))), threads)
        return Task(Path("work", wildcards.corpus, self.name, wildcards.step, wildcards.share), threads)

    def needs(self, name):
        return lambda wildcards: self.task(wildcards).needs.get(name, [])

    def configuration(self, wildcards):
        """The first one that asked for the step."""
        return self.task(wildcards).step["name"]

    def stamp(self, wildcards):
        """Changes with the stage's own code and the user's files, and so reruns the job."""
        return job_stamp(self.task(wildcards))

    def mem_mb(self, **mb_per_input_mb):
        """From the sizes of the inputs that the job does not merely stream."""

        def declare(wildcards, threads, attempt):
            task = self.task(wildcards)
            held_mb = sum(rate * megabytes(task.folders(name)) for name, rate in mb_per_input_mb.items())
            return capped_mb(PROCESS_MB + THREAD_MB * threads + held_mb, attempt)

        return declare

    def runtime(self, seconds=lambda task: SECONDS_PER_MB * megabytes(task.inputs)):
        """In minutes, from a function of the task. Each retry doubles it."""
        return lambda wildcards, attempt: int(LEAST_MINUTES + seconds(self.task(wildcards)) / 60) * 2 ** (attempt - 1)


def megabytes(folders):
    """Inputs that do not exist yet count as empty. Snakemake asks again when they do."""
    return sum(path.stat().st_size for folder in folders for path in folder.glob("*") if path.is_file()) / 10**6


def capped_mb(needed_mb, attempt):
    """Each retry doubles a job's memory, up to the study's limit."""
    doubled_mb = int(needed_mb) * 2 ** (attempt - 1)
    return min(doubled_mb, STUDY.max_memory_mb or doubled_mb)
