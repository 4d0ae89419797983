"""Excel and OpenDocument workbooks. A sheet is held whole, as the format shares strings between its cells."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from geovw.corpus.columns import distinct_names, find_column, find_header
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
    _, header_index = find_header(_rows(sheet), settings)
    rows = islice(enumerate(_rows(sheet), 1), header_index, None)
    _, header = next(rows)
    names = distinct_names(header)
    yield table_of_rows(names, [], [])
    body = ((number, cells) for number, cells in rows if cells != header or len(header) == 1)
    while batch := dict(islice(body, BATCH_ROWS)):
        yield table_of_rows(names, list(batch.values()), list(batch))


def _choose_sheet(workbook: CalamineWorkbook, settings: CorpusSettings, path: Path) -> CalamineSheet:
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if (typed := settings.sheet) is not None:
        if not (name := find_column(typed, workbook.sheet_names)):
            raise GeovwError(f"{path}: no sheet is named {typed!r}. {did_you_mean(typed, workbook.sheet_names)}")
        names = [name]
    sheets = [sheet for name in names if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height]
    if not sheets:
        raise GeovwError(f"{path}: the workbook is empty.")
    scores = [find_header(_rows(sheet), settings)[0] for sheet in sheets]
    best = [sheet for sheet, score in zip(sheets, scores, strict=True) if score == max(scores)]
    if len(best) > 1 and max(scores):
        listed = ", ".join(repr(sheet.name) for sheet in best)
        raise GeovwError(f"{path}: the sheets {listed} all hold documents. Choose one with --set sheet=NAME.")
    return best[0]


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    return ([cell_text(value) or "" for value in row] for row in sheet.iter_rows())
