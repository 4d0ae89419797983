"""Faults at exact moments. They act through Python's audit hooks, so the code under test is the code that ships."""

import itertools
import os
import re
import signal
import sys
from collections import Counter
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


def _job_at(path):
    """The job that a path under `work/` belongs to, whether it is finished or a draft."""
    found = re.search(r"(work/[^/]+/[^/]+/[0-9a-f]{12})/(?:\.draft-\w+-)?(\d+)(/|$)", str(path))
    return Path(found[1], found[2]) if found else None


def _at_second_write(action):
    """Every job writes at least two files, so this is while its output is half made."""
    writes = Counter()

    def hook(event, details):
        if event == "open" and details[2] & os.O_CREAT and (job := _job_at(details[0])):
            writes[job] += 1
            if writes[job] == 2:
                action(job)

    sys.addaudithook(hook)


def record_finished_jobs(journal):
    def hook(event, details):
        if event == "os.rename" and (job := _job_at(details[1])) and str(details[1]).endswith(str(job)):
            _record(journal, "finished", job)

    sys.addaudithook(hook)


def kill_group_once_in_each_stage(journal):
    def kill(job):
        if stage_of(job) not in map(stage_of, entries(journal, "killed")):
            _record(journal, "killed", job)
            os.killpg(0, signal.SIGKILL)

    record_finished_jobs(journal)
    _at_second_write(kill)


def pause_first_job(journal, pipe):
    """The job goes on when the named pipe has been opened for writing and closed."""

    def pause(job):
        if not entries(journal, "paused"):
            _record(journal, "paused", job)
            Path(pipe).read_bytes()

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
    if "--job" in sys.orig_argv and not entries(journal, "killed"):
        _record(journal, "killed", sys.orig_argv[sys.orig_argv.index("--job") + 1])
        os.kill(os.getpid(), signal.SIGKILL)
