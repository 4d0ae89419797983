"""Copying an Excel workbook with new cells set into one sheet.

Libraries that load and save a workbook lose its charts, pictures and the values of its formulas. So only the rows that
change are rewritten, in the sheet's own XML (ECMA-376, 18.3), where a `<` in a text is always escaped.
"""

import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

from defusedxml import ElementTree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from geovw.corpus.formats.excel import Header
from geovw.errors import GeovwError
from geovw.model.fill.additions import Additions

SUFFIXES = (".xlsx", ".xlsm")

_ROW, _CELL = (
    re.compile(rf"<(?P<prefix>(?:\w+:)?){tag}\b(?P<attributes>[^>]*?)(?:/>|>(?P<content>.*?)</(?P=prefix){tag}>)", re.S)
    for tag in ("row", "c")
)
_FORMULA = re.compile(r"<(\w+:)?f[\s/>]")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Row = tuple[int, Mapping[int, Any]]
"""A row's number from 1, and its new values by their column from 0."""


def write_filled(source: Path, header: Header, batches: Iterable[Additions], file: BinaryIO) -> None:
    batches = iter(batches)
    first = next(batches)
    names = first.new_columns
    n_columns = header.first_column + first.typed.num_columns
    changed = (row for batch in chain([first], batches) for row in _changed_rows(batch, header.first_column))
    rows = chain([(header.row, dict(enumerate(names, n_columns)))], changed)
    with ZipFile(source) as old, ZipFile(file, "w", ZIP_DEFLATED) as new:
        sheet = _sheet_part(old, header.sheet)
        tables = set(_related_parts(old, sheet, "table").values())
        for part in old.namelist():
            with new.open(part, "w") as copy:
                if part == sheet:
                    xml = _with_wider_ranges(old.read(part).decode(), n_columns, len(names))
                    copy.writelines(piece.encode() for piece in _with_rows(xml, rows, source))
                elif part in tables:
                    copy.write(_wider_table(old.read(part).decode(), header.row, n_columns, names).encode())
                else:
                    with old.open(part) as original:
                        shutil.copyfileobj(original, copy)


def _changed_rows(batch: Additions, first_column: int) -> Iterator[Row]:
    columns = [first_column + place for place in batch.places()]
    for line, *cells in zip(batch.lines, *(cells.to_pylist() for cells in batch.cells.values()), strict=True):
        if values := {column: value for column, value in zip(columns, cells, strict=True) if value is not None}:
            yield line, values


def _related_parts(archive: ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of one kind that a part refers to, by the ids that it knows them by."""
    folder, name = posixpath.split(part)
    if (relations := posixpath.join(folder, "_rels", f"{name}.rels")) not in archive.namelist():
        return {}
    return {
        relation.get("Id"): posixpath.normpath(posixpath.join(folder, relation.get("Target"))).lstrip("/")
        for relation in ElementTree.fromstring(archive.read(relations))
        if relation.get("Type").endswith(f"/{kind}")
    }


def _sheet_part(archive: ZipFile, name: str) -> str:
    if not (workbook := next(iter(_related_parts(archive, "", "officeDocument").values()), "")).endswith(".xml"):
        raise GeovwError(f"{archive.filename}: it is not the kind of workbook that its name says. Save it as .xlsx.")
    sheets = ElementTree.fromstring(archive.read(workbook)).iterfind("{*}sheets/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    relation = next(value for key, value in sheet.items() if key.endswith("}id"))
    return _related_parts(archive, workbook, "worksheet")[relation]


def _with_rows(xml: str, rows: Iterable[Row], source: Path) -> Iterator[str]:
    """The sheet's XML in pieces, with the values of `rows`, which are in order, set into it."""
    numbered, copied = _numbered_rows(xml), 0
    for number, values in rows:
        row = next((row for found, row in numbered if found == number), None)
        if row is None:
            raise GeovwError(f"{source}, row {number}: it cannot be found in the sheet. Save the workbook again.")
        yield xml[copied : row.start()] + _filled_row(row, number, values, source)
        copied = row.end()
    yield xml[copied:]


def _numbered_rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for row in _ROW.finditer(xml):
        # A row or cell that states no position follows the one before it.
        number = int(_attribute(row, "r") or number + 1)
        yield number, row


def _filled_row(row: re.Match[str], number: int, values: Mapping[int, Any], source: Path) -> str:
    prefix, cells, column = row["prefix"], dict[int, re.Match[str]](), -1
    for cell in _CELL.finditer(row["content"] or ""):
        reference = _attribute(cell, "r")
        column = xl_cell_to_rowcol(reference)[1] if reference else column + 1
        cells[column] = cell
    written = {column: cell[0] for column, cell in cells.items()}
    for column, value in values.items():
        reference, old = f"{xl_col_to_name(column)}{number}", cells.get(column)
        if old and _FORMULA.search(old[0]):
            raise GeovwError(
                f"{source}, cell {reference}: filling it would destroy its formula. Paste the column as values, or "
                "write .csv."
            )
        written[column] = _cell(prefix, reference, old and _attribute(old, "s"), value)
    # `spans` is an optional hint at the row's width, which no longer holds.
    attributes = re.sub(r"""\sspans=["'][^"']*["']""", "", row["attributes"])
    return f"<{prefix}row{attributes}>{''.join(written[column] for column in sorted(written))}</{prefix}row>"


def _attribute(element: re.Match[str], name: str) -> str | None:
    found = re.search(rf"""\s{name}=["']([^"']*)""", element["attributes"])
    return found[1] if found else None


def _cell(prefix: str, reference: str, style: str | None, value: Any) -> str:
    if isinstance(value, str):
        kind, content = (
            "inlineStr",
            f"<{prefix}is><{prefix}t>{escape(_NOT_IN_XML.sub('', value))}</{prefix}t></{prefix}is>",
        )
    elif isinstance(value, bool):
        kind, content = "b", f"<{prefix}v>{value:d}</{prefix}v>"
    else:
        kind, content = "n", f"<{prefix}v>{value}</{prefix}v>"
    styled = f' s="{style}"' if style else ""
    return f'<{prefix}c r="{reference}"{styled} t="{kind}">{content}</{prefix}c>'


def _with_wider_ranges(xml: str, n_columns: int, n_added: int) -> str:
    """Stretch the sheet's extent and its filter over the new columns, or sorting would part them from their rows."""

    def stretched(found: re.Match[str]) -> str:
        n_covered = xl_cell_to_rowcol(f"{found['last']}1")[1] + 1
        is_short = n_covered < n_columns + n_added and (found["tag"] == "dimension" or n_covered >= n_columns)
        return found["start"] + xl_col_to_name(n_columns + n_added - 1) if is_short else found[0]

    start = r"""<(?:\w+:)?(?P<tag>dimension|autoFilter|table)\s[^>]*?\bref=["'][A-Z]+\d+"""
    return re.sub(rf"(?P<start>{start}:)(?P<last>[A-Z]+)", stretched, xml)


def _wider_table(xml: str, header_row: int, n_columns: int, names: list[str]) -> str:
    """A range that was formatted as a table takes the new columns in, if they adjoin it."""
    table = ElementTree.fromstring(xml)
    (top, _), (_, right) = map(xl_cell_to_rowcol, table.get("ref").split(":"))
    if (top + 1, right + 1) != (header_row, n_columns):
        return xml
    ids = [int(column.get("id")) for column in table.iterfind("{*}tableColumns/{*}tableColumn")]

    def extended(found: re.Match[str]) -> str:
        tag = f"{found['prefix']}tableColumn"
        added = "".join(f'<{tag} id="{id_}" name={quoteattr(name)}/>' for id_, name in enumerate(names, max(ids) + 1))
        return f'<{tag}s count="{len(ids) + len(names)}">{found["content"]}{added}</{tag}s>'

    xml = re.sub(
        r"(?s)<(?P<prefix>(?:\w+:)?)tableColumns\b[^>]*>(?P<content>.*)</(?P=prefix)tableColumns>", extended, xml
    )
    return _with_wider_ranges(xml, n_columns, len(names))
