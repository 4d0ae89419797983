"""`geovw inspect` and `geovw run`."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from geovw.cli.options import Assignments, corpus_settings


def inspect(
    files: Annotated[list[Path], typer.Argument(help="A corpus's files.")], assignments: Assignments = None
) -> None:
    """Show what is read from a corpus, what is set aside and why, and where the documents lie."""
    from rich.console import Console

    from geovw.corpus.inspect import inspect as inspected

    Console().print(inspected(files, corpus_settings(assignments)))


def run(context: typer.Context) -> None:
    """Run the study in config.yaml, or the built-in one if there is none. Arguments pass to Snakemake."""
    from geovw.pipeline.launch import bundled, snakemake

    arguments = list(context.args)

    def given(pattern: str) -> bool:
        return any(re.match(pattern, argument) for argument in arguments)

    if not Path("config.yaml").exists() and not given("--configfile|--directory|-d$"):
        arguments += ["--configfile", str(bundled("config.yaml"))]
    if not given(r"--cores|-c(\d+|all)?$|--jobs|-j|--profile|--executor"):
        arguments += ["--cores", "all"]
    command, environment = snakemake(arguments)
    os.execve(command[0], command, environment)
