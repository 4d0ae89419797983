"""Documents on disk: Arrow files of bounded size, and the prepared corpus that refers to them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.columns import field_names, find_column, missing_field
from geovw.corpus.documents import Tally
from geovw.corpus.values import Column
from geovw.runtime.files import read_json

PART_BYTES = 8 * 2**20
PART_ROWS = 50_000

TALLY_FILE = "tally.json"
ROWS_FILE = "rows.arrow"
# For each row of the corpus, its row within the file of its part.
OFFSETS_FILE = "offsets.npy"
INDEX_FILE = "index.json"


def write_table(path: Path, table: pa.Table) -> None:
    with pa.OSFile(str(path), "wb") as sink, pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)


def map_table(path: Path) -> pa.Table:
    """Columns that nobody touches are never read from the disk."""
    with pa.memory_map(str(path)) as source:
        return pa.ipc.open_file(source).read_all()


def replace(table: pa.Table, name: str, column: Column) -> pa.Table:
    """The table with this column in the place of the one so named, or added at the end."""
    index = table.schema.get_field_index(name)
    return table.set_column(index, name, column) if index >= 0 else table.append_column(name, column)


def concatenate(tables: Sequence[pa.Table]) -> pa.Table:
    """One table, in which a field is empty for the rows that lack it."""
    table = pa.concat_tables(tables, promote_options="default")
    for name in field_names(table.column_names):
        table = replace(table, name, table[name].fill_null(""))
    return table


def regroup(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same rows in parts of `PART_ROWS` rows or `PART_BYTES` of text and fields, however they were batched."""
    held: list[pa.Table] = []
    n_rows = n_bytes = 0
    for batch in batches:
        lengths = [pc.binary_length(batch[name]).to_numpy() for name in ["text", *field_names(batch.column_names)]]
        sizes = np.sum(lengths, axis=0)
        while len(batch):
            ends = n_bytes + np.cumsum(sizes)
            n_taken = min(len(batch), PART_ROWS - n_rows, int(np.searchsorted(ends, PART_BYTES)) + 1)
            held.append(batch.slice(0, n_taken))
            n_rows, n_bytes = n_rows + n_taken, int(ends[n_taken - 1])
            batch, sizes = batch.slice(n_taken), sizes[n_taken:]
            if n_rows >= PART_ROWS or n_bytes >= PART_BYTES:
                yield concatenate(held).combine_chunks()
                held, n_rows, n_bytes = [], 0, 0
    if held:
        yield concatenate(held).combine_chunks()


def write_parts(batches: Iterable[pa.Table], folder: Path) -> list[Path]:
    paths = []
    for number, part in enumerate(regroup(batches)):
        paths.append(folder / f"part-{number:06}.arrow")
        write_table(paths[-1], part)
    return paths


def list_parts(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*.arrow"))


def stored_column(part: pa.Table, name: str) -> pa.ChunkedArray:
    """The text or a field, which is empty in a part that lacks it."""
    found = name if name == "text" else find_column(name, field_names(part.column_names))
    return part[found] if found else pa.chunked_array([pa.repeat("", len(part))])


def read_tally(folder: Path) -> Tally:
    return Tally.model_validate(read_json(folder / TALLY_FILE))


class Corpus:
    """A prepared corpus. `rows` has everything but the text and fields, which are read a part at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        index = read_json(self.folder / INDEX_FILE)
        self.fields: list[str] = index["fields"]
        self._parts: list[dict] = index["parts"]
        self.record: dict[str, Any] = index["record"]
        """What a model keeps about its corpus, which holds no text or id."""
        self.n_parts = len(self._parts)

    @cached_property
    def rows(self) -> pa.Table:
        """`id`, `lat`, `lon`, `split`, `user`, `date`, `group`, `author` and perhaps `city`, in corpus order.

        Rows of one `group` are one person's or copies of one text, and must stay together wherever rows are divided.
        `author` numbers those who count for `min_users`, and is -1 for a copy of another's text.
        """
        return map_table(self.folder / ROWS_FILE)

    @property
    def is_personal(self) -> bool:
        """Whether a model of it must protect people."""
        return self.record["protection"] != "none"

    @cached_property
    def tally(self) -> Tally:
        return read_tally(self.folder)

    def handles(self) -> list[str]:
        """The names of the people whose points a model may learn from: their `user`, and any `screen_name`."""
        learned = pc.not_equal(self.rows["split"], "test")
        names = set(self.rows["user"].filter(learned).unique().to_pylist())
        for part in range(self.n_parts if self.has_field("screen_name") else 0):
            own = self.read_part(part, ["screen_name"])["screen_name"]
            names.update(own.filter(learned[self.part_rows(part)]).unique().to_pylist())
        return sorted(filter(None, names))

    def has_field(self, name: str) -> bool:
        """Whether `read_part` can give this field, whose letter case and spacing do not matter."""
        return find_column(name, self.fields) is not None

    def part_rows(self, part: int) -> slice:
        return slice(self._parts[part]["start"], self._parts[part]["stop"])

    def read_part(self, part: int, columns: Sequence[str]) -> pa.Table:
        """The `text` and fields of the rows `part_rows(part)`, without nulls."""
        stored = map_table(self.folder / self._parts[part]["path"])
        chosen = {}
        for name in columns:
            if name != "text" and not self.has_field(name):
                raise missing_field("the corpus", name, self.fields or ["text"])
            chosen[name] = stored_column(stored, name)
        offsets = np.load(self.folder / OFFSETS_FILE, mmap_mode="r")[self.part_rows(part)]
        return pa.table(chosen) if len(offsets) == len(stored) else pa.table(chosen).take(np.array(offsets))
