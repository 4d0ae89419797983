"""`geovw predict`."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geovw.cli import options, streaming
from geovw.errors import GeovwError
from geovw.runtime.publishing import output_stream

if TYPE_CHECKING:
    import pyarrow as pa

    from geovw.model.prediction import Prediction


def predict(
    folder: options.ModelFolder,
    source: streaming.InputArgument = None,
    text: streaming.TextOption = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="With --text: a metadata field. May be repeated.")
    ] = None,
    output: streaming.OutputOption = None,
    keep: streaming.KeepOption = None,
    fill: Annotated[
        bool, typer.Option("--fill", help="Give the table back whole, with coordinates added where it has none.")
    ] = False,
    top: Annotated[int, typer.Option(metavar="K", help="Also give up to K - 1 distinct alternatives.")] = 1,
    min_confidence: Annotated[float, typer.Option(help="Blank the answers that are less sure, from 0 to 1.")] = 0.0,
    within: options.WithinOption = None,
    together: streaming.TogetherOption = False,
    near_km: Annotated[float, typer.Option(help="The distance that confidence is about.")] = options.USUAL_NEAR_KM,
    explain: Annotated[bool, typer.Option("--explain", help="Give the words and names behind each answer.")] = False,
    graph: options.GraphOption = None,
    assignments: options.Assignments = None,
    cores: Annotated[int | None, typer.Option(min=1, help="Default: all.")] = None,
) -> None:
    """Say where texts are about or from."""
    from geovw.model.model import load
    from geovw.model.outputs import writer_for
    from geovw.model.prediction import Prediction

    streaming.check_ends(source, text, output)
    if fill and (source is None or keep or top > 1):
        raise GeovwError("--fill gives a whole table back, so it cannot go with --text, --keep or --top.")
    model, kept = load(folder), options.names(keep)
    if graph:
        from geovw.evaluation.graph import with_graph_from

        model = with_graph_from(model, graph, options.corpus_settings(None))
    if output and output.suffix.lower() == ".html" and "text" not in kept:
        kept.append("text")  # A map's points are of little use without their texts.
    asked: dict[str, Any] = {"top": top, "min_confidence": min_confidence, "within": within, "explain": explain}
    asked |= {"together": together, "near_km": near_km}
    prediction = Prediction(model, kept, threads=cores, **asked)
    if source and fill:
        _fill(prediction, source, output, assignments)
    else:
        if source is None:
            documents: Iterable[pa.Table] = [streaming.one_document(str(text), field or [], model.fields, kept)]
        else:
            documents = streaming.file_documents(model, source, assignments, kept)
        write = writer_for(output, source=source.name if source else "", kept=prediction.kept_names, options=asked)
        with output_stream(output) as stream:
            write(prediction.over(documents), stream)
    streaming.say([prediction.unfamiliarity(), prediction.crowding()])


def _fill(prediction: "Prediction", source: Path, output: Path | None, assignments: list[str] | None) -> None:
    from geovw.corpus.read import recognised_columns
    from geovw.model.fill import fill_writer
    from geovw.model.fill.additions import Filling

    settings, trained_on = options.corpus_settings(assignments), prediction.model.manifest.get("text_column")
    if str(source) == "-":
        raise GeovwError("--fill takes a table in a file, not lines on standard input.")
    write = fill_writer(source, output, settings, trained_on)
    filling = Filling(prediction, source, recognised_columns(source, settings, trained_on))
    additions = filling.over(streaming.file_documents(prediction.model, source, assignments, whole=True))
    if (first := next(additions, None)) is None:
        raise GeovwError(f"{source}: the table has no rows to fill.")
    with output_stream(output) as stream:
        write(chain([first], additions), stream)
    streaming.say(filling.summary())
