"""CSV and TSV, with any usual delimiter and line end, and perhaps title rows above the header."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from geovw.corpus.columns import LINE, distinct_names
from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.source import Batches, Source, table_of_rows
from geovw.corpus.header import HeaderRow, find_header
from geovw.corpus.limits import HEADER_SEARCH_ROWS, MAX_COLUMNS, MAX_RECORD_BYTES, record_too_long
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import count_byte, line_blocks
from geovw.errors import GeovwError

DELIMITERS = ",\t;|"
CODE_FENCE = "```"
HEADER_SEARCH_LINES = 4 * HEADER_SEARCH_ROWS
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# In a table of one column, a comma is part of the text whether or not anyone quoted it.
NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Header:
    cells: list[str]
    delimiter: str
    line: int
    """Its last line, from 1. A quoted name can hold line breaks."""
    is_spaced: bool
    """Whether a space follows the delimiters, as in files that were typed by hand."""
    row: HeaderRow


def guess_header(start: str, source: Source) -> Header | None:
    """The header of a file that starts with this text, under the delimiter that makes the most of a table of it."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    lines = [line[0] for line in islice(_LINE.finditer(start), HEADER_SEARCH_LINES)]
    delimiters = [delimiter for delimiter in DELIMITERS if any(delimiter in line for line in lines)] or [NO_DELIMITER]
    headers = (_header_under(delimiter, lines, source) for delimiter in delimiters)
    return max(filter(None, headers), key=_merit, default=None)


def _header_under(delimiter: str, lines: list[str], source: Source) -> Header | None:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, last_lines = [], []
    with suppress(csv.Error):  # A cell is too long, which the parser will say.
        for cells in islice(reader, HEADER_SEARCH_ROWS):
            # A row of another delimiter's empty cells is blank too.
            rows.append(cells if any(cell.strip(DELIMITERS) for cell in cells) else [])
            last_lines.append(reader.line_num)
    if (row := find_header(rows, source, str(source.path))) is None:
        return None
    cells, line = rows[row.position], last_lines[row.position]
    is_spaced = f"{delimiter} " in lines[line - 1]
    return Header(cells, delimiter if len(cells) > 1 else NO_DELIMITER, line, is_spaced, row)


def _merit(header: Header) -> tuple[int, ...]:
    row = header.row
    is_likely = row.is_regular or "text" in row.roles
    return row.names_a_corpus, row.is_regular, is_likely, -header.line, len(row.roles), len(header.cells)


def header_of(path: Path, settings: CorpusSettings, trained_on: str | None = None) -> Header:
    source = Source(path, FORMATS["csv"], settings, Tally(), trained_on=trained_on)
    return _required_header(next(line_blocks(path, settings.encoding), ""), source)


def _required_header(start: str, source: Source) -> Header:
    if (header := guess_header(start, source)) is None:
        raise GeovwError(f"{source.path}: the file is empty.")
    if len(header.cells) > MAX_COLUMNS:
        raise GeovwError(f"{source.at(header.line)}: the header has more than the limit of {MAX_COLUMNS:,} columns.")
    return header


def read(source: Source) -> Batches:
    blocks = line_blocks(source.path, source.settings.encoding)
    first = next(blocks, "")
    header = _required_header(first, source)
    parser = _Parser(source, header)
    above = islice(_LINE.finditer(first), header.line)
    for block in chain([first[max(line.end() for line in above) :]], blocks):
        yield parser.parse(block)
    yield parser.parse("", last=True)


def _has_lone_cr(lines: bytes) -> bool:
    codes = np.frombuffer(lines, np.uint8)
    return bool(np.any(codes[np.flatnonzero(codes[:-1] == ord("\r")) + 1] != ord("\n")))


class _Parser:
    """Turns blocks of whole lines into tables, holding back a record whose quoted cell runs into the next block.

    Arrow parses a block that is plainly regular. Any other goes record by record through `csv`, at a third of the
    speed, since Arrow can neither pad a short row nor notice a quote that swallows the rows after it.
    """

    def __init__(self, source: Source, header: Header) -> None:
        self.source, self.header = source, header
        self.names = distinct_names(header.cells)
        self.next_line = header.line + 1
        self.held = ""

    def parse(self, block: str, *, last: bool = False) -> pa.Table:
        block, self.held = self.held + block, ""
        table = None if last or self.header.is_spaced else self._parse_regular(block)
        return self._parse_records(block, last=last) if table is None else table

    def _parse_regular(self, block: str) -> pa.Table | None:
        end, n_quotes = len(block), block.count('"') if '"' in block else 0
        while n_quotes % 2:
            start = block.rfind("\n", 0, block.rfind('"', 0, end)) + 1
            n_quotes, end = n_quotes - block.count('"', start, end), start
        encoded, delimiter = block[:end].encode(), self.header.delimiter
        cell = rf'(?:"(?:[^"]|"")*"|[^"{delimiter}\r\n][^{delimiter}\r\n]*|)'
        well_quoted = rf"\A(?:{cell}(?:[{delimiter}]|\r?\n))*\z"
        if not encoded.endswith(b"\n") or not pc.match_substring_regex(pa.scalar(encoded), well_quoted).as_py():
            return None
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(encoded),
                arrow_csv.ReadOptions(column_names=self.names, use_threads=False, block_size=len(encoded) + 1),
                arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(self.names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        n_lines, spans = count_byte(encoded, b"\n"), np.ones(len(table), np.int64)
        if n_lines != len(table) and delimiter != "\t":
            spans += sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        may_repeat_header = pc.any(pc.equal(table.column(0), self.header.cells[0])).as_py()
        if spans.sum() != n_lines or may_repeat_header or _has_lone_cr(encoded):
            return None
        numbers = self.next_line + np.cumsum(spans) - spans
        self.next_line, self.held = self.next_line + n_lines, block[end:]
        return table.append_column(LINE, pa.array(numbers))

    def _parse_records(self, block: str, *, last: bool) -> pa.Table:
        # Unlike `str.splitlines`, this leaves form feeds and Unicode's separators inside their cells.
        lines = io.StringIO(block, newline="").readlines()
        width = len(self.names)
        rows, numbers = [], []
        for number, row in self._records(lines, last=last):
            fitted = row if len(row) == width else self._fit(row, number)
            if fitted is not None and (fitted != self.header.cells or width == 1):
                rows.append(fitted)
                numbers.append(number)
        return table_of_rows(self.names, rows, numbers)

    def _records(self, lines: list[str], *, last: bool) -> Iterator[tuple[int, list[str]]]:
        """Each record with the number of its first line."""
        start = 0
        while start < len(lines):
            first = start
            rest = map(lines.__getitem__, range(first, len(lines)))
            reader = csv.reader(
                rest, delimiter=self.header.delimiter, skipinitialspace=self.header.is_spaced, strict=True
            )
            try:
                for row in reader:
                    stop = first + reader.line_num
                    if stop > start + 1 and self._are_whole_rows(lines[start:stop]):
                        break
                    yield self.next_line + start, row
                    start = stop
            except csv.Error as error:
                if "field limit" in str(error):
                    raise record_too_long(self.source.at(self.next_line + start)) from error
                if "end of data" in str(error) and not last and not self._are_whole_rows(lines[start:]):
                    break
            if start < len(lines):
                # A quote that nothing closes properly is a character of the text, as in most TSV files.
                yield self.next_line + start, lines[start].rstrip("\r\n").split(self.header.delimiter)
                start += 1
        self.next_line, self.held = self.next_line + start, "".join(lines[start:])

    def _are_whole_rows(self, lines: list[str]) -> bool:
        """Whether each of several lines has every tab of a row, which is no accident as it could be with commas."""
        n_tabs = len(self.names) - 1
        return self.header.delimiter == "\t" and len(lines) > 1 and all(line.count("\t") == n_tabs for line in lines)

    def _fit(self, row: list[str], number: int) -> list[str] | None:
        """Pad or trim a row of another width than the header's; None if it is blank or would lose a cell."""
        width = len(self.names)
        if width > 1 and "".join(row).strip() in ("", CODE_FENCE):
            return None
        if "".join(row[width:]).strip():
            self.source.set_aside("more cells than the header has (an unquoted delimiter?)", number)
            return None
        return row[:width] + [""] * (width - len(row))
