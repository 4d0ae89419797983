"""Refusing a small workbook that would fill the memory, before the library that reads it tries to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as InflateError

from geovw.corpus import limits
from geovw.corpus.formats.workbook_parts import sheet_part
from geovw.corpus.limits import MB
from geovw.errors import GeovwError

_DECLARED_END = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
# A cell that closes at once has a style but no value, and takes no memory.
_FILLED_CELL = re.compile(rb'[<:]c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*+(?<!/)>(?!</)')
_BEYOND_Z = re.compile(rb'r="[A-Z][A-Z]')
_LAST_ROW = re.compile(rb'.*row r="(\d{1,9})"', re.DOTALL)
_N_LETTERS = 26
_PIECE_BYTES = 2**16
_MAX_TAG_BYTES = 100
# What is wrong with a damaged workbook, or one of another kind, is left for its reader to say.
_NOT_XLSX = (BadZipFile, InflateError, EOFError, LookupError, ParseError, ValueError, RuntimeError)


def check_packed_size(path: Path) -> None:
    with suppress(*_NOT_XLSX), ZipFile(path) as archive:
        for part in archive.infolist():
            is_inflated = part.file_size > max(
                limits.MAX_RECORD_BYTES, limits.MAX_COMPRESSION_RATIO * part.compress_size
            )
            if part.file_size > limits.MAX_WORKBOOK_PART_BYTES or is_inflated:
                raise GeovwError(
                    f"{path}: {part.filename} unpacks to {part.file_size // MB:,} MB, which is over the limit of "
                    f"{limits.MAX_WORKBOOK_PART_BYTES // MB:,} MB or of {limits.MAX_COMPRESSION_RATIO} times its "
                    "packed size. Save the sheet as CSV."
                )


def check_sheet_size(path: Path, sheet_name: str) -> None:
    """Refuse an xlsx sheet that spans too many cells, as one with a stray space in its far corner does."""
    with suppress(*_NOT_XLSX), ZipFile(path) as archive:
        if not (part := sheet_part(archive, sheet_name)):
            return
        if _is_surely_small(archive, part):
            return
        column, row, n_filled = _extent(_pieces(archive, part))
        allowed = min(limits.MAX_SHEET_CELLS, max(limits.MAX_SPARSE_SHEET_CELLS, n_filled / limits.MIN_FILLED_SHARE))
        if _span(column, row) > allowed:
            raise GeovwError(
                f"{path}: the sheet {sheet_name!r} reaches to {(column + row).decode()}, so it spans "
                f"{_span(column, row):,} cells for its {n_filled:,} values, over the limit of {allowed:,.0f}. "
                "Delete any stray cells beyond the table, or save it as CSV."
            )


def _pieces(archive: ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that overlap, so that each tag is whole in one of them."""
    piece = b""
    with archive.open(part) as stream:
        while following := stream.read(_PIECE_BYTES):
            piece = piece[-_MAX_TAG_BYTES:] + following
            yield piece


def _is_surely_small(archive: ZipFile, part: str) -> bool:
    """By a long sheet's own word, or else by its last row, as to look at each cell costs more than reading it does."""
    if archive.getinfo(part).file_size <= MB:
        return False
    pieces, last_row = _pieces(archive, part), None
    first = next(pieces)
    if declared := _DECLARED_END.search(first):
        return _span(*declared.groups()) <= limits.MAX_SPARSE_SHEET_CELLS
    for piece in chain([first], pieces):
        if _BEYOND_Z.search(piece):
            return False
        last_row = _LAST_ROW.match(piece) or last_row
    return last_row is not None and _span(b"Z", last_row[1]) <= limits.MAX_SPARSE_SHEET_CELLS


def _extent(pieces: Iterator[bytes]) -> tuple[bytes, bytes, int]:
    """The last column and row that hold a value, and the number of values."""
    last_column, last_row, n_filled = b"A", b"1", 0
    for cells in filter(None, map(_FILLED_CELL.findall, pieces)):
        columns, rows = zip(*cells, strict=True)
        last_column = max({last_column, *columns}, key=_column_number)
        last_row = max({last_row, *rows}, key=int)
        n_filled += len(cells)
    return last_column, last_row, n_filled


def _column_number(letters: bytes) -> int:
    """
    >>> _column_number(b"Z"), _column_number(b"AB")
    (26, 28)
    """
    return sum((letter - ord("A") + 1) * _N_LETTERS**place for place, letter in enumerate(reversed(letters)))


def _span(last_column: bytes, last_row: bytes) -> int:
    return _column_number(last_column) * int(last_row)
