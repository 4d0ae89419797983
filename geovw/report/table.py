"""A table, and its forms as CSV, Markdown, LaTeX and terminal text. Whatever a cell holds stays text in each."""

import io
import re
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from geovw.model.outputs import write_csv

_LATEX_NEEDS = r"% Needs \usepackage{booktabs,adjustbox}, and XeLaTeX or LuaLaTeX for words in other scripts."
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the \\ that ends a row, a bracket or a star would be read as its argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "°": r"\textdegree{}", "–": "--", "≤": r"$\leq$"}
)


class Cell(NamedTuple):
    text: str
    bold: bool = False
    aside: str = ""
    """Smaller print after the text, such as an interval."""


class Table(NamedTuple):
    name: str
    caption: str
    headings: list[str]
    n_text_columns: int
    """The columns after these hold numbers."""
    groups: list[list[list[Cell]]]
    """Rows, in groups that a rule divides."""
    records: list[dict[str, Any]]
    """The same content for programs, with numbers as numbers."""

    def write(self, folder: Path) -> None:
        names = dict.fromkeys(name for record in self.records for name in record)
        with (folder / f"{self.name}.csv").open("wb") as file:
            write_csv([pa.table({name: [record.get(name) for record in self.records] for name in names})], file)
        (folder / f"{self.name}.md").write_text(as_markdown(self), "utf-8")
        (folder / f"{self.name}.tex").write_text(as_latex(self), "utf-8")


def printable(text: str) -> str:
    """One line, without the control characters that a terminal would obey."""
    return "".join(filter(str.isprintable, " ".join(text.split()))).strip()


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", printable(text)).replace("&", "&amp;").replace("<", "&lt;")


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def as_markdown(table: Table) -> str:
    def shown(cell: Cell) -> str:
        text = f"**{_markdown(cell.text)}**" if cell.bold else _markdown(cell.text)
        return f"{text} {_markdown(cell.aside)}".strip()

    alignment = ["---" if column < table.n_text_columns else "---:" for column in range(len(table.headings))]
    rows = [list(map(shown, row)) for row in chain.from_iterable(table.groups)]
    lines = [f"| {' | '.join(row)} |" for row in [list(map(_markdown, table.headings)), alignment, *rows]]
    return "\n".join([_markdown(table.caption), "", *lines, ""])


def as_latex(table: Table) -> str:
    def shown(cell: Cell) -> str:
        text = rf"\textbf{{{_latex(cell.text)}}}" if cell.bold else _latex(cell.text)
        return rf"{text} {{\scriptsize {_latex(cell.aside)}}}" if cell.aside else text

    alignment = "l" * table.n_text_columns + "r" * (len(table.headings) - table.n_text_columns)
    lines = [_LATEX_NEEDS, r"\begin{table*}", r"\centering"]
    lines += [r"\begin{adjustbox}{max width=\linewidth}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines.append(" & ".join(map(_latex, table.headings)) + r" \\")
    for group in table.groups:
        lines += [r"\midrule", *(" & ".join(map(shown, row)) + r" \\" for row in group)]
    lines += [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", rf"\caption{{{_latex(table.caption)}}}"]
    return "\n".join([*lines, r"\end{table*}", ""])


def as_text(table: Table, without: tuple[str, ...]) -> str:
    """Without the asides and some columns, so that it fits a terminal."""
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    columns = [column for column, heading in enumerate(table.headings) if heading not in without]
    for column in columns:
        shown.add_column(table.headings[column], justify="left" if column < table.n_text_columns else "right")
    for row in chain.from_iterable(table.groups):
        shown.add_row(*(Text(printable(row[column].text)) for column in columns))
    text = io.StringIO()
    Console(file=text, width=120, color_system=None).print(shown)
    return text.getvalue()
