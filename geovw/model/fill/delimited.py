"""Copying a CSV or TSV file with new cells set into it. Every other character stays as it is."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from geovw.corpus.formats.delimited import NO_DELIMITER, Header
from geovw.corpus.streams import open_binary
from geovw.errors import GeovwError
from geovw.model.fill.additions import Additions
from geovw.model.outputs import escaped

_LINE_END = r"\r\n|\r|\n"


def write_filled(source: Path, header: Header, encoding: str, batches: Iterable[Additions], file: BinaryIO) -> None:
    batches = iter(batches)
    first = next(batches)
    with io.TextIOWrapper(open_binary(source), encoding, newline="") as lines:
        copy = _Copy(source, lines, header, first, encoding)
        text = io.TextIOWrapper(file, encoding, newline="")
        try:
            text.write(copy.down_to_header(first.new_columns))
            for batch in chain([first], batches):
                text.write("".join(copy.rows(batch)))
            text.writelines(lines)
        finally:
            text.detach()


class _Copy:
    """Goes through the file's lines in step with the rows that were read from them."""

    def __init__(self, source: Path, lines: Iterator[str], header: Header, first: Additions, encoding: str) -> None:
        self.source, self.lines, self.header, self.encoding = source, lines, header, encoding
        self.has_one_column = header.delimiter == NO_DELIMITER
        self.delimiter = "," if self.has_one_column else header.delimiter
        self.has_decimal_commas = _has_decimal_commas(first, self.delimiter)
        self._next_line = 1

    def down_to_header(self, new_columns: Sequence[str]) -> str:
        above, record, line_end = self._record(self.header.line, 1)
        return above + self.delimiter.join([record, *new_columns]) + line_end

    def rows(self, batch: Additions) -> Iterator[str]:
        typed, places = batch.typed, batch.places()
        n_lines = 1 + sum(
            np.asarray(pc.count_substring_regex(cells, _LINE_END).fill_null(0)) for cells in typed.columns
        )
        padding = [""] * len(batch.new_columns)
        for line, count, old, new in zip(
            batch.lines,
            np.asarray(n_lines).tolist(),
            zip(*(cells.to_pylist() for cells in typed.columns), strict=True),
            zip(*map(self._as_text, batch.cells.values()), strict=True),
            strict=True,
        ):
            above, record, line_end = self._record(line, count)
            written = self._cells_as_written(record, old)
            if tuple(written) != old and not all(map(_is_written_as, old, written)):
                raise GeovwError(
                    f"{self.source}, line {line}: the row cannot be written back as it stands. Save the file again "
                    "from a spreadsheet, or write another format with -o."
                )
            written += padding
            for place, cell in zip(places, new, strict=True):
                if cell is not None:
                    written[place] = cell
            yield above + self.delimiter.join(written) + line_end

    def _record(self, first_line: int, n_lines: int) -> tuple[str, str, str]:
        """Whatever comes before a record, such as a title or blank lines; the record; and its line end."""
        above = "".join(islice(self.lines, max(first_line - self._next_line, 0)))
        whole = "".join(islice(self.lines, n_lines))
        self._next_line = first_line + n_lines
        record = whole.rstrip("\r\n")
        return above, record, whole[len(record) :]

    def _cells_as_written(self, record: str, cells: Sequence[str]) -> list[str]:
        """The record cut at its delimiters, with quotes and spaces left on. `cells` are what the reader made of it."""
        if self.has_one_column:
            return [record if record.strip() == _quoted(cells[0]) else self._quoted_if_needed(record)]
        if '"' not in record:
            written = record.split(self.delimiter)
            return written[: len(cells)] + [""] * (len(cells) - len(written))
        written = []
        for cell in cells:
            quoted, unspaced = _quoted(cell), record.lstrip(" ")
            n_inside = len(record) - len(unspaced) + len(quoted) if unspaced.startswith(quoted) else 0
            tail, _, rest = record[n_inside:].partition(self.delimiter)
            written.append(record[:n_inside] + tail)
            record = rest
        return written

    def _as_text(self, cells: pa.Array) -> list[str | None]:
        texts = escaped(cells) if cells.type == pa.string() else cells.cast(pa.string())
        if self.has_decimal_commas and pa.types.is_floating(cells.type):
            texts = pc.replace_substring(texts, ".", ",")
        elif cells.type != pa.string():
            return texts.to_pylist()
        return [text and self._quoted_if_needed(self._encodable(text)) for text in texts.to_pylist()]

    def _encodable(self, text: str) -> str:
        """A place's name is spelled in ASCII if the file's encoding lacks one of its letters."""
        return text if text.encode(self.encoding, "ignore").decode(self.encoding) == text else anyascii(text)

    def _quoted_if_needed(self, text: str) -> str:
        return _quoted(text) if self.delimiter in text or '"' in text or "\n" in text or "\r" in text else text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _is_written_as(cell: str, written: str) -> bool:
    return written.strip() in (cell.strip(), _quoted(cell))


def _has_decimal_commas(batch: Additions, delimiter: str) -> bool:
    """As the table's own coordinates are written. With none, semicolons are the sign of a locale that has them."""
    names = [name for name in batch.coordinate_columns if name in batch.typed.column_names]
    for mark in ".,":
        if any(pc.any(pc.match_substring_regex(batch.typed[name], rf"\d[{mark}]\d")).as_py() for name in names):
            return mark == ","
    return delimiter == ";"
