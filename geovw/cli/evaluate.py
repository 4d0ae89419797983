"""`geovw evaluate`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from geovw.cli.options import USUAL_NEAR_KM, Assignments, GraphOption, ModelFolder, WithinOption, assigned

Split = Literal["train", "dev", "test", "all"]

_PIPED_WIDTH = 160
_GROUPS_SHOWN = 30


def evaluate(
    folder: ModelFolder,
    corpus: Annotated[list[Path], typer.Argument(help="Documents with their true points.")],
    split: Annotated[Split | None, typer.Option(help="Default: test if there are splits, else all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Figures for each value of a column, year, month or answer_country."),
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another system's id, lat and lon, to test against the model.")
    ] = None,
    within: WithinOption = None,
    together: Annotated[bool, typer.Option("--together", help="Answer the texts as one collection.")] = False,
    near_km: Annotated[
        float, typer.Option(help="The distance that confidence and accuracy are about.")
    ] = USUAL_NEAR_KM,
    graph: GraphOption = None,
    assignments: Assignments = None,
) -> None:
    """Score a model against gold coordinates, on rows that it did not learn from."""
    from geovw.evaluation.evaluate import score_files
    from geovw.model.model import load

    options: dict[str, Any] = {"split": split, "by": by, "rival": predictions}
    options |= {"within": within, "together": together, "near_km": near_km}
    scores, notes = score_files(load(folder), corpus, assigned(assignments), graph=graph or [], **options)
    if as_json:
        print(json.dumps(scores))
    else:
        _show(scores, by)
    for note in notes:
        print(note, file=sys.stderr)


def _show(scores: dict[str, Any], by: str | None) -> None:
    from rich.console import Console
    from rich.table import Table

    from geovw.evaluation.metrics import distances_in_words

    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _PIPED_WIDTH)
    headings = {"acc_near": f"acc@{scores['near_km']:g} %", "mean_km": "mean km", "median_km": "median km"}

    def table(first: str, rows: dict[str, dict[str, Any]]) -> None:
        shown = Table(first, box=None, pad_edge=False)
        for heading in [*headings.values(), "documents"]:
            shown.add_column(heading, justify="right")
        for name, row in rows.items():
            printable = "".join(filter(str.isprintable, name))
            shown.add_row(printable, *(_figure(row, figure) for figure in headings), f"{row['n']:,}")
        console.print(shown, "")

    table(scores["split"], {"model": scores} | ({"other": scores["other"]} if "other" in scores else {}))
    also_161 = "" if scores["near_km"] == USUAL_NEAR_KM else f", {scores['acc161']:.1f}% within 161 km"
    console.print(f"The model has {distances_in_words(scores)}{also_161}.\n")
    if "other" in scores:
        for name, heading in headings.items():
            test = scores["other"]["model_minus_other"][name]
            console.print(f"model - other, {heading}: {test['difference']:+,.1f} (paired p = {test['p']:.3f})")
        console.print(f"The other system left {scores['other']['n_unanswered']:,} unanswered.\n")
    bound = "≥ {min_confidence:.2f}" if scores["ranked_by"] == "confidence" else "radius ≤ {max_radius_km:,.1f} km"
    table("surest", {f"{level['coverage']}% ({bound.format(**level)})": level for level in scores["coverage"]})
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
