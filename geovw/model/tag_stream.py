"""Streaming a file's documents through the tagger."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import KEEP_PREFIX
from geovw.model.model import Model
from geovw.model.prediction import Prediction, kept_column
from geovw.model.tagging import check_can_tag, tag, without_fields

# A kept text is repeated for each of its names, so a book's tags go out a few at a time.
_KEPT_BYTES_AT_ONCE = 1 << 26


class Tagging(Prediction):
    """Turns batches of documents into batches of `id`, the tags' columns, and the kept ones."""

    def __init__(self, model: Model, keep: Sequence[str] = (), *, for_map: bool = False, **options: Any) -> None:
        """`options` are those of `tag`. A map shows each name in its text, which is then kept, and held only once."""
        check_can_tag(model)
        super().__init__(model, [*keep, "text"] if for_map and "text" not in keep else keep, **options)
        self.for_map = for_map

    def over(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for batch in self.surveyed(batches):
            yield from self._tags(batch)
        if not self.n_rows:
            names = ["id", "text", *(KEEP_PREFIX + name for name in self.keep)]
            yield from self._tags(pa.table(dict.fromkeys(names, pa.array([], pa.string()))))

    def texts_of(self, batch: pa.Table) -> Sequence[Sequence[str | None]]:
        return without_fields(self.model, batch["text"].to_pylist())

    def _tags(self, batch: pa.Table) -> Iterator[pa.Table]:
        row, ids = pa.arange(self.n_rows, self.n_rows + len(batch)), self.ids(batch)
        tags = tag(self.model, batch["text"].to_pylist(), **self.options)
        kept = {
            f"input_{name}" if name in ("id", *tags.column_names) else name: kept_column(batch, name)
            for name in self.keep
        }
        self.kept_names[:] = kept
        n_at_once = len(tags) + 1
        if self.for_map:
            kept["text"] = kept["text"].dictionary_encode()
        elif "text" in kept:
            n_at_once = 1 + _KEPT_BYTES_AT_ONCE // (pc.max(pc.binary_length(kept["text"])).as_py() or 1)
        for first in range(0, max(len(tags), 1), n_at_once):
            some = tags.slice(first, n_at_once)
            columns = {"id": ids.take(some["row"])} | dict(zip(some.column_names, some.columns, strict=True))
            columns |= {name: column.take(some["row"]) for name, column in ({"row": row} | kept).items()}
            yield pa.Table.from_arrays(list(columns.values()), list(columns))
