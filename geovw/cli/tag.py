"""`geovw tag`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geovw.cli import options, streaming
from geovw.corpus import KEEP_PREFIX
from geovw.runtime.publishing import output_stream

if TYPE_CHECKING:
    import pyarrow as pa

    from geovw.model.model import Model


def tag(
    folder: options.ModelFolder,
    source: streaming.InputArgument = None,
    text: streaming.TextOption = None,
    output: streaming.OutputOption = None,
    keep: streaming.KeepOption = None,
    min_confidence: Annotated[float, typer.Option(help="Blank the places that are less sure, from 0 to 1.")] = 0.0,
    within: options.WithinOption = None,
    together: Annotated[
        bool,
        typer.Option("--together", help="The texts are one collection: learn where it lies from its sure answers."),
    ] = False,
    assignments: options.Assignments = None,
    cores: Annotated[int | None, typer.Option(min=1, help="Default: all.")] = None,
) -> None:
    """Find every place that texts name, one a row."""
    from geovw.model.model import load
    from geovw.model.outputs import writer_for
    from geovw.model.tagging import check_can_tag, without_fields

    streaming.check_ends(source, text, output)
    write, model, kept = writer_for(output), load(folder), options.names(keep)
    check_can_tag(model)

    def documents() -> Iterable["pa.Table"]:
        if source is None:
            return [streaming.one_document(str(text), [], [], kept)]
        return streaming.file_documents(model, source, assignments, kept, fields=[])

    batches, area = documents(), None
    if together:
        # A pipe cannot be read twice.
        batches = batches if source and (source.is_file() or source.is_dir()) else list(batches)
        texts = (without_fields(model, batch["text"].to_pylist()) for batch in batches)
        area = model.area_of(texts, within=within, threads=cores)
        batches = batches if isinstance(batches, list) else documents()
    asked = {"min_confidence": min_confidence, "within": within, "area": area, "threads": cores}
    with output_stream(output) as stream:
        write(_tagged(model, batches, kept, asked), stream)


def _tagged(
    model: "Model", batches: Iterable["pa.Table"], kept: list[str], asked: dict[str, Any]
) -> Iterator["pa.Table"]:
    """Each batch's tags, between their documents' `id` and kept columns. No batches give one empty table."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from geovw.model import tagging
    from geovw.model.prediction import kept_column

    def of_batch(batch: pa.Table, n_before: int) -> pa.Table:
        tags = tagging.tag(model, batch["text"].to_pylist(), **asked)
        document, row = tags["row"], pa.arange(n_before, n_before + len(batch)).take(tags["row"])
        tags = tags.set_column(tags.schema.get_field_index("row"), "row", row)
        tags = tags.add_column(0, "id", pc.coalesce(batch["id"].take(document), row.cast(pa.string())))
        for name in kept:
            shown = f"input_{name}" if name in tags.column_names else name
            tags = tags.append_column(shown, kept_column(batch, name).take(document))
        return tags

    n_rows = 0
    for batch in batches:
        yield of_batch(batch, n_rows)
        n_rows += len(batch)
    if not n_rows:
        names = ["id", "text", *(KEEP_PREFIX + name for name in kept)]
        yield of_batch(pa.table(dict.fromkeys(names, pa.array([], pa.string()))), 0)
