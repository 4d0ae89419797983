"""`geovw evaluate`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from geovw.cli.options import Assignments, GraphOption, ModelFolder, WithinOption, corpus_settings

Split = Literal["train", "dev", "test", "all"]

_HEADINGS = {"acc161": "acc@161 %", "mean_km": "mean km", "median_km": "median km"}
_GROUPS_SHOWN = 30


def evaluate(
    folder: ModelFolder,
    corpus: Annotated[list[Path], typer.Argument(help="Documents with their true points.")],
    split: Annotated[Split | None, typer.Option(help="Default: test if the corpus has splits, else all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Figures for each value of a column, year, month or answer_country."),
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another system's id, lat and lon, to test against the model.")
    ] = None,
    within: WithinOption = None,
    graph: GraphOption = None,
    assignments: Assignments = None,
) -> None:
    """Score a model against gold coordinates."""
    from geovw.evaluation.evaluate import group_fields, score_model
    from geovw.evaluation.labelled import Labelled, with_graph_from
    from geovw.model.model import load

    model = with_graph_from(load(folder), graph or [], corpus_settings(None))
    fields = [*model.fields, *group_fields(by)]
    labelled = Labelled(corpus, corpus_settings(assignments), fields, split, "test")
    scores = score_model(model, labelled, by=by, predictions=predictions, within=within)
    if as_json:
        print(json.dumps(scores))
    else:
        _show(scores, by)
    for line in labelled.tally.lines():
        print(line, file=sys.stderr)


def _show(scores: dict[str, Any], by: str | None) -> None:
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)

    def table(first: str, rows: dict[str, dict[str, Any]]) -> None:
        shown = Table(first, box=None, pad_edge=False)
        for heading in [*_HEADINGS.values(), "documents"]:
            shown.add_column(heading, justify="right")
        for name, row in rows.items():
            printable = "".join(filter(str.isprintable, name))
            shown.add_row(printable, *(_figure(row, figure) for figure in _HEADINGS), f"{row['n']:,}")
        console.print(shown, "")

    table(scores["split"], {"model": scores} | ({"other": scores["other"]} if "other" in scores else {}))
    if "other" in scores:
        for name, test in scores["other"]["model_minus_other"].items():
            console.print(f"model - other, {_HEADINGS[name]}: {test['difference']:+,.1f} (paired p = {test['p']:.3f})")
        console.print(f"The other system left {scores['other']['n_unanswered']:,} unanswered.\n")
    table("surest", {f"{level['coverage']}% (≥ {level['min_confidence']:.2f})": level for level in scores["coverage"]})
    if by:
        table(by, dict(list(scores["groups"].items())[:_GROUPS_SHOWN]))
        if len(scores["groups"]) > _GROUPS_SHOWN:
            console.print(f"These are the commonest of {len(scores['groups']):,} values; --json has them all.")
    if "city_accuracy" in scores:
        console.print(f"City accuracy: {scores['city_accuracy']:.1f}%.")
    console.print(
        f"Brackets hold 95% intervals. Mean confidence {scores['mean_confidence']:.1f}%; "
        f"{scores['within_radius']:.1f}% within their radius; "
        f"{scores['n_unanswered']:,} blank, scored at the corpus's centre."
    )


def _figure(row: dict[str, Any], name: str) -> str:
    interval = " ({:,.1f}–{:,.1f})".format(*row["intervals"][name]) if "intervals" in row else ""
    return f"{row[name]:,.1f}{interval}"
