"""Starting Snakemake on geovw's own workflow, from a checkout or an installed package."""

import errno
import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from geovw.errors import PREFIX, GeovwError
from geovw.runtime.files import cache_folder, is_full, is_writable

LOG_FILE = "snakemake.log"
_NO_SPACE = os.strerror(errno.ENOSPC)
_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps")
_STARTED = re.compile(r"(?:local)?rule (\w+):")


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


def run_with_progress(arguments: Sequence[str], folder: Path, *, quiet: bool) -> None:
    """Run the workflow in `folder` behind one progress bar, and raise the first job's error as our own."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    command, environment = snakemake(arguments)
    columns = ("{task.description:<12}", BarColumn(), MofNCompleteColumn(), "steps", TimeElapsedColumn())
    console = Console(stderr=True, quiet=quiet)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        subprocess.Popen(command, cwd=folder, env=environment, text=True, errors="replace", **pipes) as process,  # type: ignore[call-overload]
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        task, lines = progress.add_task("planning", total=None), []
        try:
            for line in process.stdout:
                lines.append(line)
                if started := _STARTED.match(line):
                    progress.update(task, description=started[1])
                elif done := _STEPS_DONE.match(line):
                    progress.update(task, completed=int(done[1]), total=int(done[2]))
                    if not console.is_terminal:
                        console.print(f"{done[1]} of {done[2]} steps done", highlight=False)
        except BaseException:
            process.send_signal(signal.SIGINT)
            raise
    if process.returncode:
        message = _explanation(lines, folder)
        with suppress(OSError):  # A full disk may be the very cause.
            (folder / LOG_FILE).write_text("".join(lines), "utf-8")
        raise GeovwError(message)


def _explanation(lines: list[str], folder: Path) -> str:
    message = _first_message(lines)
    # VW aborts when the disk fills, and leaves its files there.
    if message is None and (is_full(folder) or any(_NO_SPACE in line for line in lines)):
        message = f"{folder}: {_NO_SPACE}."
    if message is None:
        return f"A job of the workflow failed or was killed. Its log is {folder / LOG_FILE}; finished steps are kept."
    # Jobs name their files from the folder that they run in.
    message = f"{folder}/{message}" if message.startswith(("work/", "results/")) else message
    return f"{message} Free some, or use --workdir; finished steps are kept." if _NO_SPACE in message else message


def _first_message(lines: list[str]) -> str | None:
    """A job's own message, which goes on for as long as its lines are indented."""
    for number, line in enumerate(lines):
        if line.startswith(PREFIX):
            end = next((at for at in range(number + 1, len(lines)) if not lines[at].startswith("  ")), len(lines))
            return "".join(lines[number:end]).removeprefix(PREFIX).strip()
    return None
