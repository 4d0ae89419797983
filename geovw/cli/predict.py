"""`geovw predict`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from geovw.cli import options
from geovw.corpus import KEEP_PREFIX
from geovw.errors import GeovwError, did_you_mean
from geovw.runtime.publishing import output_stream


def predict(
    folder: options.ModelFolder,
    source: Annotated[
        Path | None, typer.Argument(metavar="[INPUT]", help="A file, a folder of text files, or - for lines on stdin.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="One text, in place of INPUT.")] = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="With --text: a metadata field. May be repeated.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A .csv, .tsv, .xlsx, .jsonl, .parquet, .geojson or .html file. Default: stdout."
        ),
    ] = None,
    keep: Annotated[str | None, typer.Option(metavar="A,B", help="Columns of the input to copy.")] = None,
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
    from geovw.model.outputs import write_csv, writer_for
    from geovw.model.prediction import Prediction

    if (source is None) == (text is None):
        raise GeovwError("Give either INPUT or --text.")
    if source and output and output.exists() and source.exists() and output.samefile(source):
        raise GeovwError(f"{output}: this is the input. Name another file for the answers.")
    write = writer_for(output) if output else write_csv
    model, kept = load(folder), options.names(keep)
    if graph:
        from geovw.evaluation.labelled import with_graph_from

        model = with_graph_from(model, graph, options.corpus_settings(None))
    if output and output.suffix.lower() == ".html" and "text" not in kept:
        kept.append("text")  # A map's points are of little use without their texts.
    asked = {"top": top, "min_confidence": min_confidence, "within": within, "explain": explain, "threads": cores}
    prediction = Prediction(model, kept, **asked)
    if source is None:
        answers = prediction.over([one_document(str(text), field or [], model.fields, kept)])
    else:
        answers = options.with_progress(prediction.over(_documents(source, assignments, model.fields, kept)))
    with output_stream(output) as stream:
        write(answers, stream)
    if note := prediction.unfamiliarity():
        print(f"geovw: {note}", file=sys.stderr)


def _documents(source: Path, assignments: list[str] | None, fields: list[str], kept: list[str]) -> Any:
    from geovw.corpus.documents import Tally
    from geovw.corpus.read import read_documents

    settings, tally = options.corpus_settings(assignments), Tally()
    others = [name for name in kept if name != "text"]
    yield from read_documents(source, settings, tally, labelled=False, keep=others, fields=fields)
    for line in tally.lines():
        print(f"geovw: {line}", file=sys.stderr)


def one_document(text: str, typed_fields: list[str], fields: list[str], kept: list[str]) -> Any:
    import pyarrow as pa

    from geovw.model.arrays import string_array

    values = {"id": "0", "text": text}
    values |= {name: value for name, _, value in (typed.partition("=") for typed in typed_fields)}
    for name in [*fields, *kept]:
        if name not in values:
            raise GeovwError(f"--text needs the field {name!r} too: add --field {name}=VALUE, which may be empty.")
    for name in values.keys() - {"id", "text", *fields}:
        raise GeovwError(f"--field: the model has no field {name!r}. {did_you_mean(name, fields) if fields else ''}")
    values |= {KEEP_PREFIX + name: values[name] for name in kept}
    return pa.Table.from_arrays([string_array([value]) for value in values.values()], list(values))
