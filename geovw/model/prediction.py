"""Streaming a file's documents through a model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import KEEP_PREFIX
from geovw.model.model import Model
from geovw.model.outputs import as_arrays


class Prediction:
    """Turns batches of documents into batches of `id`, the answer's columns, and the kept ones."""

    def __init__(self, model: Model, keep: Sequence[str] = (), **options: Any) -> None:
        """`options` are those of `Model.answer`."""
        self.model, self.keep, self.options = model, keep, options
        self.kept_names: list[str] = []
        """What the kept columns are called in the answers, from the first batch on."""
        self.n_rows, self._n_answered, self._total_unknown_share = 0, 0, 0.0

    def over(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for batch in batches:
            yield self._answer(batch)
        if not self.n_rows:
            names = ["id", "text", *self.model.fields, *(KEEP_PREFIX + name for name in self.keep)]
            yield self._answer(pa.table(dict.fromkeys(names, pa.array([], pa.string()))))

    def unfamiliarity(self) -> str | None:
        return self.model.unfamiliarity(self._total_unknown_share, self._n_answered)

    def answers(self, batch: pa.Table) -> dict[str, pa.Array]:
        """The model's own columns for a batch of documents."""
        answers, unknown_share = self.model.answer(self.model.columns_of(batch), **self.options)
        self._n_answered += len(unknown_share)
        self._total_unknown_share += float(unknown_share.sum())
        return as_arrays(answers)

    def ids(self, batch: pa.Table) -> pa.ChunkedArray:
        """Each row's id, or else its number: in the file that it was read from, or among the rows seen here."""
        start, self.n_rows = self.n_rows, self.n_rows + len(batch)
        if not batch["id"].null_count:
            return batch["id"]
        from geovw.corpus.columns import ids_or_numbers

        return pc.coalesce(ids_or_numbers(batch), pa.arange(start, self.n_rows).cast(pa.string()))

    def _answer(self, batch: pa.Table) -> pa.Table:
        columns = {"id": self.ids(batch)} | self.answers(batch)
        # A kept `lat` or `country` must not be taken for the answer's.
        kept = {f"input_{name}" if name in columns else name: _kept(batch, name) for name in self.keep}
        self.kept_names[:] = kept
        return pa.Table.from_arrays([*columns.values(), *kept.values()], [*columns, *kept])


def _kept(batch: pa.Table, name: str) -> pa.ChunkedArray:
    """The text can be kept whatever the input calls its column."""
    return batch["text"].cast(pa.string()) if name == "text" else batch[KEEP_PREFIX + name]
