"""Writing a new Excel workbook, in which text stays text whatever it looks like.

XlsxWriter makes the empty workbook. The cells' XML (ECMA-376, 18.3.1.4) is made a column at a time, which is several
times as fast as a call for each cell, and serves to fill in a user's own workbook too.
"""

import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from geovw.corpus.values import Column, as_strings
from geovw.errors import GeovwError

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# Excel keeps 15 digits of a number, which would change a tweet's id.
_LARGEST_EXACT = 10**15 - 1
_SHEET_PART = "xl/worksheets/sheet1.xml"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# What XML cannot hold is written as _xHHHH_, and so is the underscore of a text that looks like that already.
_NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_CODED = "x[0-9A-Fa-f]{4}_"
_ADVICE = "Write .csv or .parquet instead."


def new_archive(file: BinaryIO) -> ZipFile:
    return ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1)


def write_workbook(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    with Workbook(empty_file := io.BytesIO(), {"in_memory": True}) as workbook:
        workbook.add_worksheet("answers").freeze_panes(1, 0)
    with ZipFile(empty_file) as empty, new_archive(file) as archive:
        for part in empty.namelist():
            if part != _SHEET_PART:
                archive.writestr(part, empty.read(part))
        # The extent is optional, and is not known before the last row.
        before, after = re.sub(rb"<dimension [^>]*>", b"", empty.read(_SHEET_PART)).split(b"<sheetData/>")
        with archive.open(_SHEET_PART, "w") as sheet:
            sheet.write(before + b"<sheetData>")
            sheet.writelines(_rows_xml(batches))
            sheet.write(b"</sheetData>" + after)


def _rows_xml(batches: Iterable[pa.Table]) -> Iterator[bytes]:
    n_rows = n_bytes = 0
    for batch in batches:
        header = [] if n_rows else [pa.table({name: [name] for name in batch.column_names})]
        for table in [*header, batch]:
            rows = pa.arange(n_rows + 1, n_rows + 1 + len(table)).cast(pa.string())
            cells = [cells_xml(values, column, rows).fill_null("") for column, values in enumerate(table.columns)]
            xml = "".join(_joined('<row r="', rows, '">', *cells, "</row>").to_pylist()).encode()
            n_rows, n_bytes = n_rows + len(table), n_bytes + len(xml)
            if n_rows > MAX_ROWS or table.num_columns > MAX_COLUMNS or n_bytes > ZIP64_LIMIT:
                raise GeovwError(
                    f"A sheet holds at most {MAX_ROWS:,} rows of {MAX_COLUMNS:,} cells, and 2 GB. {_ADVICE}"
                )
            yield xml


def cells_xml(values: Column, column: int, rows: pa.Array, prefix: str = "") -> Column:
    """A `<c>` element for each value that is not null.

    `column` counts from 0, `rows` has the sheet's row numbers as strings, and `prefix` is that of its XML namespace.
    """
    if pa.types.is_boolean(values.type):
        kind, content = "b", [f"<{prefix}v>", values.cast(pa.int8()).cast(pa.string()), f"</{prefix}v>"]
    elif _are_numbers(values):
        kind, content = "n", [f"<{prefix}v>", values.cast(pa.string()), f"</{prefix}v>"]
    else:
        start, end = f'<{prefix}is><{prefix}t xml:space="preserve">', f"</{prefix}t></{prefix}is>"
        kind, content = "inlineStr", [start, _text_xml(as_strings(values), rows), end]
    return _joined(f'<{prefix}c r="{xl_col_to_name(column)}', rows, f'" t="{kind}">', *content, f"</{prefix}c>")


def _are_numbers(values: Column) -> bool:
    """Whether Excel can hold every one of them as a number."""
    if pa.types.is_integer(values.type):
        return all(abs(extreme or 0) <= _LARGEST_EXACT for extreme in pc.min_max(values).as_py().values())
    return pa.types.is_floating(values.type) and pc.all(pc.is_finite(values), min_count=0).as_py()


def _text_xml(texts: Column, rows: pa.Array) -> Column:
    if (index := pc.index(pc.greater(pc.utf8_length(texts), MAX_CELL_CHARACTERS), True).as_py()) >= 0:
        raise GeovwError(
            f"Row {rows[index]} of the workbook would have a cell of {len(texts[index].as_py()):,} characters, and "
            f"Excel holds {MAX_CELL_CHARACTERS:,}. {_ADVICE}"
        )
    if pc.any(pc.match_substring_regex(texts, f"{_NOT_IN_XML}|_{_CODED}")).as_py():
        texts = pa.array([text and _with_codes(text) for text in texts.to_pylist()], pa.string())
    for character, entity in _ENTITIES.items():
        texts = pc.replace_substring(texts, character, entity)
    return texts


def _with_codes(text: str) -> str:
    """
    >>> _with_codes("a\\x0cb _x0041_")
    'a_x000C_b _x005F_x0041_'
    """
    return re.sub(f"{_NOT_IN_XML}|_(?={_CODED})", lambda found: f"_x{ord(found[0]):04X}_", text)


def _joined(*pieces: str | Column) -> Column:
    return pc.binary_join_element_wise(*pieces, "")
