"""Documents with known points, read for a model that is already trained."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import check_tally
from geovw.corpus.columns import CITY
from geovw.corpus.documents import Tally
from geovw.corpus.prepare import Corpus, corpus_name, prepare, read_source
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.steps import read_prepared
from geovw.errors import GeovwError
from geovw.model.model import Model


class Labelled:
    """Streams batches of `id`, `text`, `lat`, `lon`, `user`, `date`, `split`, some fields, and perhaps `city`.

    With no `split` named, a corpus that has its own splits gives `usual`, and any other gives all its rows.
    """

    def __init__(
        self, paths: Sequence[Path], settings: CorpusSettings, fields: Sequence[str], split: str | None, usual: str
    ) -> None:
        self.paths, self.settings, self.fields, self.tally = paths, settings, list(dict.fromkeys(fields)), Tally()
        self.name = corpus_name(list(map(str, paths)))
        has_splits = any(map(self._has_splits, paths))
        self.split = split or (usual if has_splits else "all")
        self.is_derived = self.split != "all" and not has_splits

    def _has_splits(self, path: Path) -> bool:
        first = next(read_documents(path, self.settings, Tally()), None)
        return first is not None and first["split"].null_count < len(first)

    def __iter__(self) -> Iterator[pa.Table]:
        n_rows = n_chosen = 0
        for batch in self._derived() if self.is_derived else self._given():
            ids = pc.coalesce(batch["id"], pa.arange(n_rows, n_rows + len(batch)).cast(pa.string()))
            n_rows += len(batch)
            batch = batch.set_column(0, "id", ids)
            chosen = batch if self.split == "all" else batch.filter(pc.equal(batch["split"], self.split))
            n_chosen += len(chosen)
            if len(chosen):
                yield chosen
        if not n_chosen:
            raise GeovwError(f"{self.name}: no document is in the {self.split} split. Choose another, or --split all.")

    def _given(self) -> Iterator[pa.Table]:
        for batch in read_prepared(self.paths, self.settings, self.tally, fields=self.fields):
            kept = batch.select(["id", "text", "lat", "lon", "user", "date", "split", *self.fields])
            yield kept.append_column("city", batch[CITY]) if CITY in batch.column_names else kept
        check_tally(self.tally, self.settings, self.name)

    def _derived(self) -> Iterator[pa.Table]:
        """The very splits that the workflow derives."""
        with TemporaryDirectory(prefix="geovw-") as scratch:
            read, prepared = Path(scratch, "read"), Path(scratch, "corpus")
            read.mkdir()
            prepared.mkdir()
            read_source(self.paths, self.settings, read, fields=self.fields)
            prepare([read], self.settings, prepared, hold_out_test=True)
            corpus = Corpus(prepared)
            self.tally = corpus.tally
            for part in range(corpus.n_parts):
                rows, texts = corpus.rows[corpus.part_rows(part)], corpus.read_part(part, ["text", *self.fields])
                yield pa.table({name: table[name] for table in (rows, texts) for name in table.column_names})


def with_graph_from(model: Model, paths: Sequence[Path], settings: CorpusSettings) -> Model:
    """The model with the mention graph of some posts, located or not. Held-out splits stay out of it."""

    def posts() -> Iterator[dict[str, Any]]:
        for path in paths:
            for batch in read_documents(path, settings, Tally(), labelled=False):
                yield batch.filter(pc.equal(batch["split"].fill_null("train"), "train")).to_pydict()

    return model.with_graph(posts()) if paths else model
