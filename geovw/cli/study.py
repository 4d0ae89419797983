"""`geovw inspect` and `geovw run`."""

import os
import sys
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


def run() -> None:
    """Run the study in config.yaml, or the built-in one if there is none. Arguments pass to Snakemake.

    `--profile slurm` or `--profile generic` runs it on a cluster, with your copy in profiles/ if there is one.
    `-p` or `--verbose` shows Snakemake's own log in place of the progress.
    """
    from geovw.pipeline.arguments import asks_for_snakemakes_log, completed
    from geovw.pipeline.launch import run_with_progress, snakemake

    # Typer would drop a `--`.
    arguments = completed(sys.argv[sys.argv.index("run") + 1 :])
    if asks_for_snakemakes_log(arguments):
        command, environment = snakemake(arguments)
        os.execve(command[0], command, environment)
    run_with_progress(arguments, Path(), quiet=False, show_result=True)
