"""From a command's INPUT or `--text` to batches of documents, and from tables to its output."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geovw.cli.options import corpus_settings, with_progress
from geovw.corpus import KEEP_PREFIX
from geovw.errors import GeovwError, did_you_mean

if TYPE_CHECKING:
    import pyarrow as pa

    from geovw.model.model import Model

InputArgument = Annotated[
    Path | None, typer.Argument(metavar="[INPUT]", help="A file, a folder of text files, or - for lines on stdin.")
]
TextOption = Annotated[str | None, typer.Option(help="One text, in place of INPUT.")]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="A .csv, .tsv, .xlsx, .jsonl, .parquet, .geojson or .html. Default: stdout."),
]
KeepOption = Annotated[str | None, typer.Option(metavar="A,B", help="Columns of the input to copy.")]
TogetherOption = Annotated[
    bool, typer.Option("--together", help="The texts are from one area: learn it from the sure answers.")
]


def check_ends(source: Path | None, text: str | None, output: Path | None) -> None:
    """Refuse a command that has no input, or two, or would write over it."""
    if (source is None) == (text is None):
        raise GeovwError("Give either INPUT or --text.")
    if source and output and output.exists() and source.exists() and output.samefile(source):
        raise GeovwError(f"{output}: this is the input. Name another file for the answers.")


def file_documents(
    model: "Model", source: Path, assignments: list[str] | None, kept: Sequence[str] = (), **reading: Any
) -> Iterator["pa.Table"]:
    """Stream a file's documents, counting them on a terminal. `reading` is passed to `read_documents`."""
    from geovw.corpus.documents import Tally
    from geovw.corpus.read import read_documents

    settings, tally = corpus_settings(assignments), Tally()
    others = [name for name in kept if name != "text"]
    reading = {"keep": others, "fields": model.fields, "trained_on": model.manifest.get("text_column")} | reading
    yield from with_progress(read_documents(source, settings, tally, labelled=False, **reading))
    say(tally.lines())


def one_document(text: str, typed_fields: list[str], fields: list[str], kept: list[str]) -> "pa.Table":
    """The batch for `--text`, with the values of `--field`."""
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


def say(notes: Iterable[str | None]) -> None:
    for note in filter(None, notes):
        print(f"geovw: {note}", file=sys.stderr)
