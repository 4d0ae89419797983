"""Faults at exact moments. They act through Python's audit hooks, so the code under test is the code that ships."""

import itertools
import os
import signal
import sys
from pathlib import Path


def environment(folder, fault, *arguments):
    """Variables under which every Python process calls `fault(*arguments)` as it starts."""
    (hooks := folder / f"hooks-{fault.__name__}").mkdir(exist_ok=True)
    call = f"from tests import saboteur\nsaboteur.{fault.__name__}(*{list(map(str, arguments))})\n"
    (hooks / "sitecustomize.py").write_text(call)
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(hooks), str(Path(__file__).parent.parent)])}


def entries(journal, event):
    """The jobs that a journal records an event for, in order."""
    lines = Path(journal).read_text().splitlines() if Path(journal).exists() else []
    return [Path(line.split()[1]) for line in lines if line.split()[0] == event]


def stage_of(job):
    return job.parent.parent.name


def _record(journal, event, job):
    with Path(journal).open("a") as file:
        print(event, job, file=file)


def _own_job():
    return Path(sys.orig_argv[sys.orig_argv.index("--job") + 1]) if "--job" in sys.orig_argv else None


def _at_second_write(action):
    """Every job writes at least two files, so this is while its output is half made."""
    writes = itertools.count(1)

    def hook(event, details):
        if event == "open" and details[2] & os.O_CREAT and ".draft-" in str(details[0]) and next(writes) == 2:
            action()

    sys.addaudithook(hook)


def record_finished_jobs(journal):
    job = _own_job()

    def hook(event, details):
        if event == "os.rename" and Path(details[1]) == job:
            _record(journal, "finished", job)

    if job:
        sys.addaudithook(hook)


def kill_group_once_in_each_stage(journal):
    def kill():
        _record(journal, "killed", job)
        os.killpg(0, signal.SIGKILL)

    record_finished_jobs(journal)
    if (job := _own_job()) and stage_of(job) not in map(stage_of, entries(journal, "killed")):
        _at_second_write(kill)


def pause_first_job(journal, pipe):
    """The job goes on when the named pipe has been opened for writing and closed."""

    def pause():
        _record(journal, "paused", job)
        Path(pipe).read_bytes()

    if (job := _own_job()) and not entries(journal, "paused"):
        _at_second_write(pause)


def kill_at_change(number):
    """Die just before the process's nth change to any file or folder."""
    changes = itertools.count(1)

    def hook(event, details):
        writes = event == "open" and details[2] & os.O_CREAT
        if (writes or event in ("os.rename", "os.remove", "os.rmdir", "os.link")) and next(changes) == int(number):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def kill_first_job(journal):
    """As the kernel kills a job that outgrows its memory."""
    if (job := _own_job()) and not entries(journal, "killed"):
        _record(journal, "killed", job)
        os.kill(os.getpid(), signal.SIGKILL)
