"""Streaming a file's documents through a model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from tempfile import TemporaryFile, gettempdir
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import KEEP_PREFIX
from geovw.geo.sphere import NEAR_KM
from geovw.model.model import Model
from geovw.model.outputs import as_arrays
from geovw.model.priors import Crowding
from geovw.runtime.publishing import naming_failures

# The answers of a model whose own corpus is less spread out than this always crowd.
_WORLDWIDE_SPREAD_KM = 1000
# A crowd is measured in whole degrees.
_LEAST_SHOWN_KM = 100


class Prediction:
    """Turns batches of documents into batches of `id`, the answer's columns, and the kept ones."""

    def __init__(self, model: Model, keep: Sequence[str] = (), *, together: bool = False, **options: Any) -> None:
        """`together` and the other `options` are those of `Model.answer`."""
        self.model, self.keep, self.together, self.options = model, keep, together, options
        self.kept_names: list[str] = []
        """What the kept columns are called in the answers, from the first batch on."""
        self.n_rows, self._n_answered, self._total_unknown_share = 0, 0, 0.0
        is_confined = together or options.get("within") or model.locator.tree.spread_km[0] < _WORLDWIDE_SPREAD_KM
        may_suggest_together = model.can_tag and not is_confined and options.get("near_km", NEAR_KM) == NEAR_KM
        self._crowding = Crowding() if may_suggest_together else None

    def over(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for batch in self.surveyed(batches):
            yield self._answer(batch)
        if not self.n_rows:
            names = ["id", "text", *self.model.fields, *(KEEP_PREFIX + name for name in self.keep)]
            yield self._answer(pa.table(dict.fromkeys(names, pa.array([], pa.string()))))

    def surveyed(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """The same batches. If they are one collection, its area is known before the first comes back."""
        if not self.together:
            yield from batches
            return
        with TwoPasses() as passes:
            texts = map(self.texts_of, passes.first(batches))
            within, threads = self.options.get("within"), self.options.get("threads")
            self.options["area"] = self.model.area_of(texts, within=within, threads=threads)
            yield from passes.second()

    def texts_of(self, batch: pa.Table) -> Sequence[Sequence[str | None]]:
        return self.model.columns_of(batch)

    def unfamiliarity(self) -> str | None:
        return self.model.unfamiliarity(self._total_unknown_share, self._n_answered)

    def crowding(self) -> str | None:
        """What to tell the user if their texts look like one collection, and were not taken as one."""
        if self._crowding is None or (spread_km := self._crowding.spread_km()) is None:
            return None
        return (
            f"The sure answers crowd together, within about {max(spread_km, _LEAST_SHOWN_KM):,.0f} km of their centre. "
            "If all the texts are from that area, --together places the others better."
        )

    def answers(self, batch: pa.Table) -> dict[str, pa.Array]:
        """The model's own columns for one of the `surveyed` batches, or some of its rows."""
        answers, unknown_share = self.model.answer(self.texts_of(batch), **self.options)
        self._n_answered += len(unknown_share)
        self._total_unknown_share += float(unknown_share.sum())
        if self._crowding is not None:
            self._crowding.add(answers["lat"], answers["lon"], answers["confidence"])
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
        kept = {f"input_{name}" if name in columns else name: kept_column(batch, name) for name in self.keep}
        self.kept_names[:] = kept
        return pa.Table.from_arrays([*columns.values(), *kept.values()], [*columns, *kept])


class TwoPasses(AbstractContextManager["TwoPasses"]):
    """Batches that are read once, as a pipe must be, and wait in a temporary file to be gone through again."""

    def __init__(self) -> None:
        self._file, self._n_batches = TemporaryFile(), 0  # noqa: SIM115 (this is its context manager)

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def first(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        for batch in batches:
            # Each is a stream of its own, since the batches of a JSON file can differ in their columns.
            with naming_failures(gettempdir()), pa.ipc.new_stream(self._file, batch.schema, options=options) as stream:
                stream.write_table(batch)
            self._n_batches += 1
            yield batch

    def second(self) -> Iterator[pa.Table]:
        self._file.seek(0)
        for _ in range(self._n_batches):
            yield pa.ipc.open_stream(self._file).read_all()


def kept_column(batch: pa.Table, name: str) -> pa.ChunkedArray:
    """The text can be kept whatever the input calls its column."""
    return batch["text"].cast(pa.string()) if name == "text" else batch[KEEP_PREFIX + name]
