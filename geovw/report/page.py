"""The HTML page. It holds its own styles and images, and has no script."""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

import geovw
from geovw.report.drawing import Picture
from geovw.report.table import Table


class Chapter(NamedTuple):
    name: str
    notes: list[str]
    sections: dict[str, list[Table | Picture]]
    summary: str = ""
    """What the terminal shows of it."""


def render(title: str, chapters: list[Chapter], files: str | None = None) -> str:
    """`files` names the folder beside the page that has each table and figure on its own."""
    loader = PackageLoader("geovw.report", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = environment.get_template("page.html")
    return template.render(title=title, chapters=chapters, files=files, version=geovw.__version__)
