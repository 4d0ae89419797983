"""`geovw wnut submit` and `geovw wnut score`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from geovw.cli.options import Assignments, GraphOption, ModelFolder, corpus_settings, with_progress

app = typer.Typer(no_args_is_help=True, help="Submissions to the WNUT 2016 shared task.")


@app.command()
def submit(
    folder: ModelFolder,
    tweets: Annotated[Path, typer.Argument(help="The test tweets.")],
    level: Annotated[Literal["tweet", "user"], typer.Option(help="Place each tweet, or each user.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The submission to write.")],
    graph: GraphOption = None,
    assignments: Assignments = None,
) -> None:
    """Write a model's answers as a submission."""
    from geovw.errors import GeovwError
    from geovw.evaluation import wnut
    from geovw.evaluation.graph import with_graph_from
    from geovw.geo.cities import GEONAMES, load_cities
    from geovw.model.model import load
    from geovw.model.prediction import Prediction

    if output.exists() and output.samefile(tweets):
        raise GeovwError(f"{output}: this is the input. Name another file for the submission.")
    model, settings = with_graph_from(load(folder), graph or [], corpus_settings(None)), corpus_settings(assignments)
    answers = with_progress(Prediction(model).over(wnut.read_items(tweets, settings, level, fields=model.fields)))
    n_written = wnut.write_submission(answers, output, level, load_cities(settings.cities or GEONAMES))
    print(f"Wrote {n_written:,} answers to {output}.", file=sys.stderr)


@app.command()
def score(
    submission: Path,
    gold: Path,
    tweets: Annotated[Path | None, typer.Option(help="The test tweets, to also score before and from 2016.")] = None,
) -> None:
    """Score anyone's submission as the official script does: accuracy, median km, mean km."""
    from geovw.evaluation import wnut

    print(wnut.score(submission, gold).official_line(submission))
    for period, its_score in (wnut.score_by_period(submission, gold, tweets) if tweets else {}).items():
        print(f"{period}: {its_score.official_line(submission)}")
