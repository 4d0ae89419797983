"""Excel and OpenDocument workbooks. A sheet is held whole, as the format shares strings between its cells."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from geovw.corpus.columns import distinct_names, find_column
from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.sheet_size import check_packed_size, check_sheet_size
from geovw.corpus.formats.source import BATCH_ROWS, Batches, Source, table_of_rows
from geovw.corpus.header import HeaderRow, find_header
from geovw.corpus.limits import HEADER_SEARCH_ROWS
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.values import cell_text
from geovw.errors import GeovwError, did_you_mean

# Between these, Arrow and Python write a number alike, with no exponent.
SMALLEST_PLAIN_NUMBER, LARGEST_PLAIN_NUMBER = 1e-4, 1e9


class Header(NamedTuple):
    sheet: str
    row: int
    """The sheet's own number for it, from 1."""
    first_column: int
    """The sheet's column, from 0, that is the table's first."""


def header_of(path: Path, settings: CorpusSettings, trained_on: str | None = None) -> Header:
    sheet, header = _find_table(Source(path, FORMATS["excel"], settings, Tally(), trained_on=trained_on))
    _, first_column = sheet.start or (0, 0)
    return Header(sheet.name, header.position + 1, first_column)


def read(source: Source) -> Batches:
    sheet, found = _find_table(source)
    rows = islice(enumerate(sheet.iter_rows(), 1), found.position, None)
    _, header = next(rows)
    names = distinct_names(_texts(header))
    body = ((number, cells) for number, cells in rows if cells != header or len(header) == 1)
    while batch := dict(islice(body, BATCH_ROWS)):
        yield table_of_rows(names, list(batch.values()), list(batch), _as_strings)
    yield table_of_rows(names, [], [])


def _find_table(source: Source) -> tuple[CalamineSheet, HeaderRow]:
    """The sheet whose header names the most document columns."""
    tables = [
        (sheet, header)
        for sheet in _sheets(source.path, source.settings.sheet)
        if (header := find_header(_top_rows(sheet), source, f"{source.path}, sheet {sheet.name!r}"))
    ]
    if not tables:
        raise GeovwError(f"{source.path}: the workbook is empty.")
    most_known = max(len(header.roles) for _, header in tables)
    best = [(sheet, header) for sheet, header in tables if len(header.roles) == most_known]
    if len(best) > 1 and most_known:
        listed = ", ".join(repr(sheet.name) for sheet, _ in best)
        raise GeovwError(f"{source.path}: the sheets {listed} all hold documents. Choose one with --set sheet=NAME.")
    return best[0]


def _sheets(path: Path, typed: str | None) -> list[CalamineSheet]:
    """The sheet so named, or else all that are shown, but none that is empty."""
    check_packed_size(path)
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            names = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            if typed is not None:
                if not (name := find_column(typed, workbook.sheet_names)):
                    raise GeovwError(
                        f"{path}: no sheet is named {typed!r}. {did_you_mean(typed, workbook.sheet_names)}"
                    )
                names = [name]
            for name in names:
                check_sheet_size(path, name)
            return [
                sheet for name in names if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height
            ]
    except CalamineError as error:
        raise GeovwError(f"{path}: not a workbook that can be read: {error}.") from error


def _top_rows(sheet: CalamineSheet) -> list[list[str]]:
    return [_texts(row) for row in islice(sheet.iter_rows(), HEADER_SEARCH_ROWS)]


def _texts(cells: Sequence[Any]) -> list[str]:
    return [cell_text(cell) or "" for cell in cells]


def _as_strings(cells: Sequence[Any]) -> pa.Array:
    """As `_texts`, but several times as fast for a column of one kind."""
    kinds = set(map(type, cells))
    if kinds == {float}:
        numbers = np.array(cells)
        if np.all((np.abs(numbers) >= SMALLEST_PLAIN_NUMBER) & (np.abs(numbers) < LARGEST_PLAIN_NUMBER)):
            return pa.array(numbers).cast(pa.string())
    return pa.array(cells if kinds == {str} else _texts(cells), pa.string())
