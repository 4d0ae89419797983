"""Excel and OpenDocument workbooks. A sheet is held whole, as the format shares strings between its cells."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from geovw.corpus.columns import distinct_names, find_column, find_header
from geovw.corpus.formats.delimited import HEADER_SEARCH_LINES
from geovw.corpus.formats.source import BATCH_ROWS, Batches, Source, table_of_rows
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.values import cell_text
from geovw.errors import GeovwError, did_you_mean


def read(source: Source) -> Batches:
    path, settings = source.path, source.settings
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            sheet = _choose_sheet(workbook, settings, path)
    except CalamineError as error:
        raise GeovwError(f"{path}: not a workbook that can be read: {error}.") from error
    _, header_index = find_header(_top_rows(sheet), settings)
    rows = islice(enumerate(map(_cells, sheet.iter_rows()), 1), header_index, None)
    _, header = next(rows)
    names = distinct_names(header)
    yield table_of_rows(names, [], [])
    body = ((number, cells) for number, cells in rows if cells != header or len(header) == 1)
    while batch := dict(islice(body, BATCH_ROWS)):
        yield table_of_rows(names, list(batch.values()), list(batch))


def _choose_sheet(workbook: CalamineWorkbook, settings: CorpusSettings, path: Path) -> CalamineSheet:
    if settings.sheet is not None:
        if name := find_column(settings.sheet, workbook.sheet_names):
            names = [name]
        else:
            raise GeovwError(
                f"{path}: no sheet is named {settings.sheet!r}. {did_you_mean(settings.sheet, workbook.sheet_names)}"
            )
    else:
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    sheets = [sheet for name in names if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height]
    if not sheets:
        raise GeovwError(f"{path}: the workbook is empty.")
    scores = [find_header(_top_rows(sheet), settings)[0] for sheet in sheets]
    best = [sheet for sheet, score in zip(sheets, scores, strict=True) if score == max(scores)]
    if len(best) > 1 and max(scores):
        listed = ", ".join(repr(sheet.name) for sheet in best)
        raise GeovwError(f"{path}: the sheets {listed} all hold documents. Choose one with --set sheet=NAME.")
    return best[0]


def _top_rows(sheet: CalamineSheet) -> list[list[str]]:
    return [_cells(row) for row in islice(sheet.iter_rows(), HEADER_SEARCH_LINES)]


def _cells(row: Sequence[Any]) -> list[str]:
    return [cell_text(value) or "" for value in row]
