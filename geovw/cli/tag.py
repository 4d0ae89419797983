"""`geovw tag`."""

from typing import Annotated

import typer

from geovw.cli import options, streaming
from geovw.runtime.publishing import output_stream


def tag(
    folder: options.ModelFolder,
    source: streaming.InputArgument = None,
    text: streaming.TextOption = None,
    output: streaming.OutputOption = None,
    keep: streaming.KeepOption = None,
    min_confidence: Annotated[float, typer.Option(help="Blank the places that are less sure, from 0 to 1.")] = 0.0,
    within: options.WithinOption = None,
    together: streaming.TogetherOption = False,
    assignments: options.Assignments = None,
    cores: Annotated[int | None, typer.Option(min=1, help="Default: all.")] = None,
) -> None:
    """Find every place that texts name, one a row."""
    from geovw.model.model import load
    from geovw.model.outputs import writer_for
    from geovw.model.tag_stream import Tagging

    streaming.check_ends(source, text, output)
    model, kept = load(folder), options.names(keep)
    asked = {"min_confidence": min_confidence, "within": within, "together": together}
    is_map = output is not None and output.suffix.lower() == ".html"
    tagging = Tagging(model, kept, for_map=is_map, threads=cores, **asked)
    if source is None:
        documents = iter([streaming.one_document(str(text), [], [], kept)])
    else:
        documents = streaming.file_documents(model, source, assignments, kept, fields=[])
    write = writer_for(output, source=source.name if source else "", kept=tagging.kept_names, options=asked)
    with output_stream(output) as stream:
        write(tagging.over(documents), stream)
