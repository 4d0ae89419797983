"""Starting Snakemake on geovw's own workflow, from a checkout or an installed package."""

import errno
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from functools import cache
from itertools import takewhile
from pathlib import Path

import platformdirs

from geovw.errors import PREFIX, GeovwError
from geovw.pipeline.progress import Progress
from geovw.runtime.files import cache_folder, file_lock, is_full, is_writable

LOCK_FILE = ".geovw.lock"
_NO_SPACE = os.strerror(errno.ENOSPC)
_STEPS_DONE = re.compile(r"\d+ of (\d+) steps")
_STARTED = re.compile(r"Job \d+: (.*)")
_FAILED_LOG = re.compile(r"log: (\S+?),? .*check log file")


def bundled(name: str) -> Path:
    """`Snakefile`, `config.yaml` or a path under `profiles`."""
    package = Path(__file__).parent.parent
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / name


def snakemake(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command, and its environment, in which Snakemake's own cache goes wherever geovw's can."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(bundled("Snakefile")), *arguments]
    if is_writable(platformdirs.user_cache_path("snakemake")):
        return command, dict(os.environ)
    return command, os.environ | dict.fromkeys(("XDG_CACHE_HOME", "MPLCONFIGDIR", "GEOVW_CACHE"), str(cache_folder()))


@cache
def lock_until_exit(folder: Path) -> ExitStack:
    """Unlike Snakemake's own lock, this dies with its holder. The cache holds it, however often it is asked for."""
    held = ExitStack()
    held.enter_context(file_lock(folder / LOCK_FILE, wait=False))
    return held


def run_with_progress(arguments: Sequence[str], folder: Path, *, quiet: bool, show_result: bool = False) -> None:
    """Run the workflow in `folder` with progress in place of Snakemake's log, and raise a job's error as our own."""
    command, environment = snakemake(arguments)
    stdout = None if show_result else subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as process:
        try:
            lines = _follow(process.stderr or [], quiet=quiet)
        except BaseException:
            process.send_signal(signal.SIGINT)
            raise
    if process.returncode:
        raise GeovwError(_explanation(lines, folder))
    if show_result and not any(map(_STARTED.match, lines)):
        print("".join(lines[-1:]), end="", file=sys.stderr)  # Snakemake's reason for running nothing.


def _follow(log: Iterable[str], *, quiet: bool) -> list[str]:
    """Show Snakemake's log as progress, and return it."""
    lines = []
    with closing(Progress(quiet=quiet)) as progress:
        for line in log:
            lines.append(line)
            if started := _STARTED.match(line):
                progress.started(started[1])
            elif done := _STEPS_DONE.match(line):
                progress.finished(int(done[1]))
    return lines


def _explanation(lines: list[str], folder: Path) -> str:
    message, failed = _first_message(lines), _FAILED_LOG.search("".join(lines))
    # VW aborts when the disk fills, and leaves its files there.
    if message is None and (is_full(folder) or any(_NO_SPACE in line for line in lines)):
        message = f"{folder}: {_NO_SPACE}."
    if message is None and failed:
        return f"A job failed or was killed. Its log is {folder / failed[1]}; finished steps are kept."
    if message is None:
        return f"Snakemake stopped:\n{''.join(lines).rstrip()}"
    # Jobs name their files from the folder that they run in.
    return with_advice(f"{folder}/{message}" if message.startswith(("work/", "results/")) else message)


def with_advice(message: str) -> str:
    return f"{message} Free some, or use --workdir; finished steps are kept." if _NO_SPACE in message else message


def _first_message(lines: list[str]) -> str | None:
    """A job's own message, which goes on for as long as its lines are indented."""
    for number, line in enumerate(lines):
        if line.startswith(PREFIX):
            rest = takewhile(lambda later: later.startswith("  "), lines[number + 1 :])
            return "".join([line.removeprefix(PREFIX), *rest]).strip()
    return None
