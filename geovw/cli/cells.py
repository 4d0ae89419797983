"""`geovw cells`."""

from pathlib import Path
from typing import Annotated

import typer

from geovw.cli.options import ModelFolder
from geovw.cli.streaming import one_document
from geovw.errors import GeovwError

_SUFFIXES = (".png", ".svg", ".pdf", ".html", ".geojson")


def cells(
    folder: ModelFolder,
    output: Annotated[Path, typer.Option("--output", "-o", help=f"A file ending in {', '.join(_SUFFIXES)}.")],
    text: Annotated[str | None, typer.Option(help="The text to rank cells for. Only GeoJSON does without.")] = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A metadata field of the text. May be repeated.")
    ] = None,
) -> None:
    """Map how a model ranks its cells for a text, level by level, or export its grid."""
    from geovw.model.model import load
    from geovw.report.cell_map import cells_file
    from geovw.runtime.publishing import output_stream

    suffix = output.suffix.lower()
    if suffix not in _SUFFIXES:
        raise GeovwError(f"{output}: the name of the output must end in one of {', '.join(_SUFFIXES)}.")
    if text is None and suffix != ".geojson":
        raise GeovwError(f"{output}: a map needs --text. The grid alone is exported as .geojson.")
    model, document = load(folder), []
    if text is not None:
        if model.settings["method"] == "prior":
            raise GeovwError(
                f"{model.name} ranks its cells by population, alike for every text. For a map of the text's places, "
                f"run: geovw tag {model.name} --text TEXT -o map.html"
            )
        document = [str(column[0]) for column in model.columns_of(one_document(text, field or [], model.fields, []))]
        if not "".join(document).strip():
            raise GeovwError("--text: it is blank, so no cell can be ranked.")
    content = cells_file(model, document, suffix.removeprefix("."))
    with output_stream(output) as stream:
        stream.write(content)
