"""What the readers share: the file being read, parsing it record by record, and counting what is set aside."""

from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from geovw.corpus.columns import LINE, ROW, find_roles
from geovw.corpus.documents import SCHEMA, Tally
from geovw.corpus.formats import Format
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import text_lines
from geovw.errors import GeovwError

Batches = Iterator[pa.Table]
Item = TypeVar("Item")
Record = dict[str, Any]
Parser = Callable[[Any], Record | None]

BATCH_ROWS = 8192
BATCH_CHARACTERS = 4 * 2**20
# So many faults before the first sound record mean the wrong format, and there is no use in reading gigabytes more.
MAX_LEADING_FAULTS = 1000
LAST_EPOCH_MS = 10**14
MAX_INTEGER_DIGITS = 18


class NotADocument(Exception):
    """Raised by a parser for a sound record that is no document. Its argument is the reason."""


class Unusable(NotADocument):
    """Raised by a parser for a record that is of the right format, but faulty."""


class BadRecord(Exception):
    """Raised by a parser for a record that is not of the format. Its argument is the reason."""


@dataclass
class Source:
    """One file being read as one format."""

    path: Path
    format: Format
    settings: CorpusSettings
    tally: Tally
    located_only: bool = False
    """Whether a dump's reader sets aside a record without a point, before it spends time on the text."""
    strict: bool = False
    """Whether a faulty row of a table ends the reading, as when each row is owed an answer."""
    trained_on: str | None = None
    """The name of the text column that the model learned from."""
    _lost_lines: list[int] = field(default_factory=list, init=False)

    def batches(self) -> Batches:
        """The reader's tables, with `ROW`. Its numbers go on from those of other files that share the tally."""
        for table in import_module(f"geovw.corpus.formats.{self.format.module}").read(self):
            yield table if ROW in table.column_names else self._numbered(table)
        self.tally.n_rows += len(self._lost_lines)

    def _numbered(self, table: pa.Table) -> pa.Table:
        lines = table[LINE].to_numpy()
        n_lost_before = np.searchsorted(self._lost_lines, lines)
        rows = self.tally.n_rows + np.arange(len(lines)) + n_lost_before
        if len(lines):
            self.tally.n_rows = int(rows[-1]) + 1
            del self._lost_lines[: n_lost_before[-1]]
        return table.append_column(ROW, pa.array(rows))

    def roles(self, names: Sequence[str]) -> dict[str, str]:
        return find_roles(names, self.settings, self.trained_on)

    def documents(
        self, parser: Parser, fields: Sequence[str] = (), records: Iterable[tuple[int, Any]] | None = None
    ) -> Batches:
        """Tables of the document columns and `fields`, parsed from numbered `records`, or else from the lines."""
        row = pa.struct([*SCHEMA, *((name, pa.string()) for name in fields), (LINE, pa.int64()), (ROW, pa.int64())])
        parsed = self.parse(records or text_lines(self.path, self.settings.encoding), parser)
        for batch in batched(parsed, lambda record: len(record.get("text") or "")):
            yield pa.Table.from_struct_array(pa.array(batch, row))

    def parse(self, numbered: Iterable[tuple[int, Any]], parser: Parser) -> Iterator[Record]:
        """Parse each raw record and note its number. A parser returns None for framing, which is not counted."""
        any_sound, faults, first_fault, n_rows = False, 0, "", self.tally.n_rows
        for number, raw in numbered:
            try:
                if (record := parser(raw)) is None:
                    continue
            except NotADocument as reason:
                any_sound = True
                self.tally.add(str(reason), self.at(number), fault=isinstance(reason, Unusable))
            except BadRecord as fault:
                self.tally.add(str(fault), self.at(number))
                faults += 1
                first_fault = first_fault or f"{self.format.unit} {number}: {fault}"
                if faults >= MAX_LEADING_FAULTS and not any_sound:
                    break
            else:
                any_sound = True
                record[LINE], record[ROW] = number, n_rows
                yield record
            n_rows += 1
        self.tally.n_rows = n_rows
        if faults and not any_sound:
            raise self.wrong_format(first_fault)

    def set_aside(self, reason: str, line: int) -> None:
        """Count a table's row that cannot be taken apart into cells. It keeps its number."""
        if self.strict:
            raise GeovwError(f"{self.at(line)}: {reason}. Every row gets an answer, so mend or remove this one.")
        self.tally.add(reason, self.at(line))
        insort(self._lost_lines, line)

    def at(self, number: int) -> str:
        return f"{self.path}, {self.format.unit} {number}"

    def wrong_format(self, cause: str) -> GeovwError:
        return GeovwError(f"{self.path}: this is not {self.format.description} ({cause}). Check the `format` setting.")


def batched(records: Iterable[Item], characters_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Gather records into lists that are bounded in length and in text."""
    held, characters = [], 0
    for record in records:
        held.append(record)
        characters += characters_of(record)
        if len(held) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield held
            held, characters = [], 0
    if held:
        yield held


def table_of_rows(
    names: Sequence[str],
    rows: Sequence[Sequence[Any]],
    numbers: Sequence[int],
    as_strings: Callable[[Sequence[Any]], pa.Array] = lambda cells: pa.array(cells, pa.string()),
) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else ([] for _ in names)
    return pa.table([*map(as_strings, columns), pa.array(numbers, pa.int64())], [*names, LINE])


def point(lat: str | float | None, lon: str | float | None, *, required: bool = False) -> Record:
    """Start a record with its coordinates, whose range is checked later. Call it first, so that skipping is cheap.

    >>> point("30.25", "-97.75"), point("", "")
    ({'lat': 30.25, 'lon': -97.75}, {})
    """
    if lat is None or lon is None or lat == lon == "":
        if required:
            raise NotADocument("not geotagged")
        return {}
    try:
        return {"lat": float(lat), "lon": float(lon)}
    except (TypeError, ValueError, OverflowError):
        raise BadRecord("coordinates that are not numbers") from None


def epoch_ms(digits: str, ms_per_unit: int = 1) -> int | None:
    """Milliseconds since 1970, or None for anything else."""
    is_time = digits.isdecimal() and len(digits) <= MAX_INTEGER_DIGITS and int(digits) * ms_per_unit < LAST_EPOCH_MS
    return int(digits) * ms_per_unit if is_time else None


def entities_refused(where: str) -> GeovwError:
    return GeovwError(f"{where}: the XML declares entities, which can expand without limit and are not read.")
