"""Copying an Excel workbook with new cells set into one sheet.

Libraries that load and save a workbook lose its charts, pictures and the values of its formulas. So only the rows that
change are rewritten, in the sheet's own XML (ECMA-376, 18.3), where a `<` in a text is always escaped.
"""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile, is_zipfile

import pyarrow as pa
from defusedxml import ElementTree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from geovw.corpus.formats.excel import Header
from geovw.corpus.formats.workbook_parts import related_parts, sheet_part
from geovw.errors import GeovwError
from geovw.model.fill.additions import Additions
from geovw.model.workbook import cells_xml, new_archive

SUFFIXES = (".xlsx", ".xlsm")

_ROW, _CELL = (
    re.compile(rf"<(?P<prefix>(?:\w+:)?){tag}\b(?P<attributes>[^>]*?)(?:/>|>(?P<content>.*?)</(?P=prefix){tag}>)", re.S)
    for tag in ("row", "c")
)
_FORMULA = re.compile(r"<(\w+:)?f[\s/>]")
_POSITION = re.compile(r"""\sr=["'](?P<column>[A-Z]*)(?P<row>\d+)""")
_STYLE = re.compile(r"""\ss=["']\d+["']""")
# An optional hint at a row's width, which no longer holds.
_SPANS = re.compile(r"""\sspans=["'][^"']*["']""")

Row = tuple[int, Mapping[int, str]]
"""A row's number from 1, and the XML of its new cells by their column from 0."""


def write_filled(source: Path, header: Header, batches: Iterable[Additions], file: BinaryIO) -> None:
    if not is_zipfile(source):
        raise _not_as_named(source)
    batches = iter(batches)
    first = next(batches)
    names, n_columns = first.new_columns, header.first_column + first.typed.num_columns
    with ZipFile(source) as old, new_archive(file) as new:
        if (sheet := sheet_part(old, header.sheet)) is None:
            raise _not_as_named(source)
        tables = set(related_parts(old, sheet, "table").values())
        xml = _with_wider_ranges(old.read(sheet).decode(), n_columns, len(names))
        rows = _changed_rows(header, first, batches, prefix=next(_ROW.finditer(xml))["prefix"])
        for part in old.namelist():
            with new.open(part, "w") as copy:
                if part == sheet:
                    copy.writelines(piece.encode() for piece in _with_rows(xml, rows, source))
                elif part in tables:
                    copy.write(_wider_table(old.read(part).decode(), header.row, n_columns, names).encode())
                else:
                    with old.open(part) as original:
                        shutil.copyfileobj(original, copy)


def _not_as_named(source: Path) -> GeovwError:
    return GeovwError(f"{source}: it is not the kind of workbook that its name says. Save it again as .xlsx.")


def _changed_rows(header: Header, first: Additions, rest: Iterable[Additions], prefix: str) -> Iterator[Row]:
    """The header, which gains the new columns' names, and then each row that is filled."""

    def rows_of(lines: list[int], cells: dict[int, pa.Array]) -> Iterator[Row]:
        numbers, columns = pa.array(lines).cast(pa.string()), [header.first_column + place for place in cells]
        elements = [
            cells_xml(values, column, numbers, prefix) for column, values in zip(columns, cells.values(), strict=True)
        ]
        for line, *row in zip(lines, *(column.to_pylist() for column in elements), strict=True):
            if any(row):
                yield line, {column: cell for column, cell in zip(columns, row, strict=True) if cell}

    names = enumerate(first.new_columns, first.typed.num_columns)
    yield from rows_of([header.row], {place: pa.array([name]) for place, name in names})
    for batch in chain([first], rest):
        yield from rows_of(batch.lines, dict(zip(batch.places(), batch.cells.values(), strict=True)))


def _with_rows(xml: str, rows: Iterable[Row], source: Path) -> Iterator[str]:
    """The sheet's XML in pieces, with the cells of `rows`, which are in order, set into it."""
    numbered, copied = _numbered_rows(xml), 0
    for number, cells in rows:
        row = next((row for found, row in numbered if found == number), None)
        if row is None:
            raise GeovwError(f"{source}, row {number}: it cannot be found in the sheet. Save the workbook again.")
        yield xml[copied : row.start()] + _filled_row(row, number, cells, source)
        copied = row.end()
    yield xml[copied:]


def _numbered_rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for row in _ROW.finditer(xml):
        # A row or cell that states no position follows the one before it.
        stated = _POSITION.search(row["attributes"])
        number = int(stated["row"]) if stated else number + 1
        yield number, row


def _filled_row(row: re.Match[str], number: int, new_cells: Mapping[int, str], source: Path) -> str:
    cells, column = dict(new_cells), -1
    for old in _CELL.finditer(row["content"] or ""):
        stated = _POSITION.search(old["attributes"])
        column = _column_of(stated["column"]) if stated else column + 1
        if column not in new_cells:
            cells[column] = old[0]
        elif _FORMULA.search(old[0]):
            raise GeovwError(
                f"{source}, cell {xl_col_to_name(column)}{number}: filling it would destroy its formula. Paste the "
                "column as values, or write .csv."
            )
        elif style := _STYLE.search(old["attributes"]):
            cells[column] = new_cells[column].replace(" ", f"{style[0]} ", 1)
    tag, attributes = f"{row['prefix']}row", _SPANS.sub("", row["attributes"])
    return f"<{tag}{attributes}>{''.join(cells[column] for column in sorted(cells))}</{tag}>"


@cache
def _column_of(letters: str) -> int:
    return xl_cell_to_rowcol(f"{letters}1")[1]


def _with_wider_ranges(xml: str, n_columns: int, n_added: int) -> str:
    """Stretch the sheet's extent and its filter over the new columns, or sorting would part them from their rows."""

    def stretched(found: re.Match[str]) -> str:
        n_covered = _column_of(found["last"]) + 1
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
