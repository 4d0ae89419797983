"""`geovw predict`."""

from typing import Annotated

import typer

from geovw.cli import options, streaming
from geovw.cli.streaming import one_document
from geovw.runtime.publishing import output_stream


def predict(
    folder: options.ModelFolder,
    source: streaming.InputArgument = None,
    text: streaming.TextOption = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="With --text: a metadata field. May be repeated.")
    ] = None,
    output: streaming.OutputOption = None,
    keep: streaming.KeepOption = None,
    top: Annotated[int, typer.Option(metavar="K", help="Also give up to K - 1 distinct alternatives.")] = 1,
    min_confidence: Annotated[float, typer.Option(help="Blank the answers that are less sure, from 0 to 1.")] = 0.0,
    within: options.WithinOption = None,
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
    write, model, kept = writer_for(output), load(folder), options.names(keep)
    if graph:
        from geovw.evaluation.labelled import with_graph_from

        model = with_graph_from(model, graph, options.corpus_settings(None))
    if output and output.suffix.lower() == ".html" and "text" not in kept:
        kept.append("text")  # A map's points are of little use without their texts.
    asked = {"top": top, "min_confidence": min_confidence, "within": within, "explain": explain}
    prediction = Prediction(model, kept, threads=cores, **asked)
    if source is None:
        answers = prediction.over([one_document(str(text), field or [], model.fields, kept)])
    else:
        answers = prediction.over(streaming.file_documents(model, source, assignments, kept))
    with output_stream(output) as stream:
        write(answers, stream)
    streaming.say([prediction.unfamiliarity()])
