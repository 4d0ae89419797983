"""CSV and TSV, with any usual delimiter and line end, and perhaps title rows above the header."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa

from geovw.corpus.columns import LINE, distinct_names, find_header
from geovw.corpus.documents import Tally
from geovw.corpus.formats.lines import text_blocks
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import MAX_RECORD_BYTES, oversized
from geovw.errors import GeovwError

DELIMITERS = ",\t;|"
HEADER_SEARCH_LINES = 50
# In a table of one column, a comma is part of the text whether or not anyone quoted it.
NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Header:
    cells: list[str]
    delimiter: str
    line: int
    n_recognised: int


def guess_header(lines: Iterable[str], settings: CorpusSettings) -> Header | None:
    """The line and delimiter that name the most document columns; failing that, the first line that has any cells."""
    top = [line[:20_000].rstrip("\r\n") for line in islice(lines, HEADER_SEARCH_LINES)]
    filled = [index for index, line in enumerate(top) if line.strip(DELIMITERS + " ")]
    if not filled:
        return None
    candidates = []
    for delimiter in DELIMITERS:
        rows = [next(csv.reader([top[index]], delimiter=delimiter, skipinitialspace=True)) for index in filled]
        n_recognised, best = find_header(rows, settings)
        cells = rows[best]
        candidates.append(Header(cells, delimiter if len(cells) > 1 else NO_DELIMITER, filled[best] + 1, n_recognised))
    return max(candidates, key=lambda header: (header.n_recognised, -header.line, len(header.cells)))


def read(path: Path, settings: CorpusSettings, tally: Tally) -> Iterator[pa.Table]:
    csv.field_size_limit(MAX_RECORD_BYTES)
    blocks = text_blocks(path, settings.encoding)
    lines = _split_lines(next(blocks, ""))
    header = guess_header(lines, settings)
    if header is None:
        raise GeovwError(f"{path}: the file is empty.")
    parser = _Parser(path, header, tally)
    yield parser.parse(lines[header.line :])
    for block in blocks:
        yield parser.parse(_split_lines(block))
    yield parser.parse([], last=True)


def _split_lines(block: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and Unicode's separators inside their cells."""
    return io.StringIO(block, newline="").readlines()


class _Parser:
    """Turns blocks of whole lines into tables, holding back a record whose quoted cell runs into the next block."""

    def __init__(self, path: Path, header: Header, tally: Tally) -> None:
        self.path, self.header, self.tally = path, header, tally
        self.names = distinct_names(header.cells)
        self.next_line = header.line + 1
        self.held: list[str] = []

    def parse(self, lines: list[str], *, last: bool = False) -> pa.Table:
        lines, self.held = self.held + lines, []
        width = len(self.names)
        rows, numbers = [], []
        for offset, row in self._records(lines, last=last):
            number = self.next_line + offset
            fitted = row if len(row) == width else self._fit(row, number)
            if fitted is not None and (fitted != self.header.cells or width == 1):
                rows.append(fitted)
                numbers.append(number)
        self.next_line += len(lines) - len(self.held)
        columns = list(zip(*rows, strict=True)) or [()] * width
        arrays = [pa.array(column, pa.string()) for column in columns]
        return pa.table([*arrays, pa.array(numbers, pa.int64())], [*self.names, LINE])

    def _records(self, lines: list[str], *, last: bool) -> Iterator[tuple[int, list[str]]]:
        """Each record with the index of its first line."""
        start = 0
        while start < len(lines):
            first = start
            rest = map(lines.__getitem__, range(first, len(lines)))
            reader = csv.reader(rest, delimiter=self.header.delimiter, strict=True)
            try:
                for row in reader:
                    yield start, row
                    start = first + reader.line_num
            except csv.Error as error:
                if "field limit" in str(error):
                    raise oversized(f"{self.path}, line {self.next_line + start}") from error
                if "end of data" in str(error) and not last:
                    self.held = lines[start:]
                    return
                # A quote that nothing closes properly is a character of the text, as in most TSV files.
                yield start, lines[start].rstrip("\r\n").split(self.header.delimiter)
                start += 1

    def _fit(self, row: list[str], number: int) -> list[str] | None:
        """Pad or trim a row of another width than the header's; None if it is blank or would lose a cell."""
        width = len(self.names)
        if width > 1 and not "".join(row).strip():
            return None
        if "".join(row[width:]).strip():
            self.tally.add("more cells than the header has (an unquoted delimiter?)", f"{self.path}, line {number}")
            return None
        return row[:width] + [""] * (width - len(row))
