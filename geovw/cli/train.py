"""`geovw train` and `geovw calibrate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from geovw.cli.options import Assignments, ModelFolder, assigned, corpus_settings, names

Output = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model folder to make or replace.")]


def train(
    corpus: Annotated[list[str], typer.Argument(help="Files, folders, URLs, wikipedia:simplewiki, or airports.")],
    output: Output,
    preset: Annotated[
        str, typer.Option(help="full, text, fast, hierlr, paper, nb, kl, igr, flatlr, ibm, fujixerox or csiro.")
    ] = "full",
    fields: Annotated[str | None, typer.Option(metavar="A,B", help="Metadata columns to learn from too.")] = None,
    assignments: Assignments = None,
    cores: Annotated[int | None, typer.Option(min=1, help="Default: all.")] = None,
    workdir: Annotated[
        Path | None, typer.Option(help="Work here and keep it, to reuse. Default: MODEL.work, removed on success.")
    ] = None,
) -> None:
    """Train a model on documents with text, latitude and longitude."""
    from geovw.pipeline.train import train_model

    settings = assigned(assignments) | ({} if fields is None else {"fields": names(fields)})
    train_model(corpus, output, preset, settings, cores, workdir, quiet=False)


def calibrate(
    folder: ModelFolder,
    labelled: Annotated[list[Path], typer.Argument(help="A few hundred of your own texts, with their points.")],
    output: Output,
    assignments: Assignments = None,
) -> None:
    """Refit a model's blend and confidence on your kind of text."""
    from geovw.evaluation.labelled import Labelled
    from geovw.evaluation.metrics import in_words
    from geovw.evaluation.recalibrate import recalibrate
    from geovw.model.model import load

    model = load(folder)
    rows = Labelled(labelled, corpus_settings(assignments), model.fields, None, "dev")
    scores = recalibrate(model, rows, output).metrics["dev"]
    print(f"Calibrated {output}.", f"cross-fitted: {in_words(scores)}", *rows.tally.lines(), sep="\n", file=sys.stderr)
