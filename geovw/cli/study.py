"""`geovw inspect` and `geovw run`."""

import os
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
    """Run the study in config.yaml, or the built-in one if there is none. Arguments pass to Snakemake.

    `--profile slurm` or `--profile generic` runs it on a cluster, with your copy in profiles/ if there is one.
    """
    from geovw.pipeline.arguments import completed
    from geovw.pipeline.launch import snakemake

    command, environment = snakemake(completed(context.args))
    os.execve(command[0], command, environment)
