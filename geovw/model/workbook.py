"""Writing a new Excel workbook, in which text stays text whatever it looks like."""

import math
from collections.abc import Iterable
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from geovw.errors import GeovwError

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# Excel keeps 15 digits of a number, which would change a tweet's id.
_LARGEST_EXACT = 10**15 - 1
_ADVICE = "Write .csv or .parquet instead."


def write_workbook(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    with TemporaryDirectory(prefix="geovw-") as scratch:
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet, row = workbook.add_worksheet("answers"), 0
        sheet.freeze_panes(1, 0)
        for batch in batches:
            if row == 0:
                _write_row(sheet, row, batch.column_names)
                row += 1
            if row + len(batch) > MAX_ROWS or batch.num_columns > MAX_COLUMNS:
                raise GeovwError(f"A sheet holds at most {MAX_ROWS:,} rows of {MAX_COLUMNS:,} cells. {_ADVICE}")
            for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                _write_row(sheet, row, cells)
                row += 1
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The system's own refusal.


def _write_row(sheet: Worksheet, row: int, cells: Iterable[Any]) -> None:
    for column, value in enumerate(cells):
        if value is None or value == "":
            continue
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif math.isfinite(value) if isinstance(value, float) else _is_exact_integer(value):
            sheet.write_number(row, column, value)
        else:
            _write_text(sheet, row, column, str(value))


def _is_exact_integer(value: Any) -> bool:
    return isinstance(value, int) and abs(value) <= _LARGEST_EXACT


def _write_text(sheet: Worksheet, row: int, column: int, text: str) -> None:
    if len(text) > MAX_CELL_CHARACTERS:
        raise GeovwError(
            f"Row {row + 1:,} of the workbook would have a cell of {len(text):,} characters, and Excel holds "
            f"{MAX_CELL_CHARACTERS:,}. {_ADVICE}"
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take such a text for its own markup. It escapes the runs of a rich text, and wants three.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
