"""`geovw train`, `geovw calibrate` and `geovw audit`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from geovw.cli.options import Assignments, ModelFolder, assigned, names

Output = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model folder to make or replace.")]
Corpus = Annotated[list[str], typer.Argument(help="Files, folders, URLs, wikipedia:simplewiki, or airports.")]
Preset = Annotated[
    str, typer.Option(help="full, text, fast, hierlr, paper, nb, kl, igr, flatlr, ibm, fujixerox or csiro.")
]
Fields = Annotated[str | None, typer.Option(metavar="A,B", help="Metadata columns to learn from too.")]
Cores = Annotated[int | None, typer.Option(min=1, help="Default: all.")]


def train(
    corpus: Corpus,
    output: Output,
    preset: Preset = "full",
    fields: Fields = None,
    assignments: Assignments = None,
    cores: Cores = None,
    workdir: Annotated[
        Path | None, typer.Option(help="Work here and keep it, to reuse. Default: MODEL.work, removed on success.")
    ] = None,
) -> None:
    """Train a model on documents with text, latitude and longitude."""
    from geovw.pipeline.train import train_model

    train_model(corpus, output, preset, _settings(assignments, fields), cores, workdir, quiet=False)


def calibrate(
    folder: ModelFolder,
    labelled: Annotated[list[Path], typer.Argument(help="A few hundred of your own texts, with their points.")],
    output: Output,
    assignments: Assignments = None,
) -> None:
    """Refit a model's blend and confidence on your kind of text."""
    from geovw.evaluation.recalibrate import recalibrate
    from geovw.model.model import load

    summary = recalibrate(load(folder), labelled, assigned(assignments), output)
    print(f"Calibrated {output}.", *summary, sep="\n", file=sys.stderr)


def audit(
    corpus: Corpus,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A table, or an .html map. Default: CSV on stdout.")
    ] = None,
    keep: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns of the corpus to copy, such as text.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="The models to train. More learn from more rows.")] = 3,
    preset: Preset = "full",
    fields: Fields = None,
    assignments: Assignments = None,
    cores: Cores = None,
) -> None:
    """Find wrong coordinates: answer each row by a model that did not see it, and list the likeliest mistakes first."""
    from geovw.pipeline.audit import write_audit

    write_audit(corpus, output, names(keep), folds, preset, _settings(assignments, fields), cores)


def _settings(assignments: list[str] | None, fields: str | None) -> dict[str, Any]:
    return assigned(assignments) | ({} if fields is None else {"fields": names(fields)})
