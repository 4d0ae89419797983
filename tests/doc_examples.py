"""Running the manual's examples from its own text, so that they cannot go stale."""

import contextlib
import io
import re
import shlex
from types import SimpleNamespace

from typer.testing import CliRunner

from geovw.cli import app
from tests.world import REPOSITORY


def examples(page, heading):
    """The language and code of each fenced block between a heading of `page` and the next heading."""
    found, current = [], None
    pieces = re.finditer(r"(?ms)^```(\w*)\n(.*?)^```$|^#+ ([^\n]*)", (REPOSITORY / page).read_text("utf-8"))
    for language, code, title in (piece.groups() for piece in pieces):
        current = title or current
        if current == heading and language in ("sh", "python"):
            found.append((language, code))
    assert found, f"{page} has no example under {heading!r}"
    return found


def run_examples(page, heading, folder, **names):
    """Run a section's `sh` and `python` blocks in order, in `folder` and in this process.

    A line of `sh` is one `geovw` command, which may end in `< FILE`. Python starts with `names` defined.
    Returns `printed`, the output of each command and of each block of Python, and `names`, Python's variables.
    """
    printed = []
    with contextlib.chdir(folder):
        for language, code in examples(page, heading):
            if language == "python":
                with contextlib.redirect_stdout(io.StringIO()) as output:
                    exec(compile(code, f"{page}: {heading}", "exec"), names)
                printed.append(output.getvalue())
                continue
            for words in filter(None, (shlex.split(line, True) for line in code.replace("\\\n", " ").splitlines())):
                assert words[0] == "geovw", words
                typed = None
                if words[-2] == "<":
                    words, typed = words[:-2], (folder / words[-1]).read_bytes()
                printed.append(geovw_here(*words[1:], input=typed).stdout)
    return SimpleNamespace(printed=printed, names=names)


def geovw_here(*arguments, input=None):
    """Run a command without the start-up of a process. A user's mistake is raised as its `GeovwError`."""
    done = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done
