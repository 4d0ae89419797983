"""What a model keeps of its corpus, so that it is never scored on rows that it learned from."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.division import DUPLICATE
from geovw.corpus.documents import SPLITS, SetAside
from geovw.corpus.hashing import combine
from geovw.corpus.parts import Corpus
from geovw.corpus.sketches import text_keys
from geovw.geo.sphere import degrees_of
from geovw.runtime.store import load, save

# A copy is still recognised after its point was rounded in an export.
_DECIMALS = 2
# How far above its expectation a count of copies must be, to be no coincidence.
_STANDARD_DEVIATIONS = 4


class Learned(NamedTuple):
    """The training rows, as hashes. A model of people has none, since a hash would confirm a guessed post."""

    keys: np.ndarray
    copy_share: float
    """At most this share of the corpus's rows had a copy in it. By Good and Turing, so will as many new rows."""

    def among(self, keys: np.ndarray) -> np.ndarray:
        """Which rows are training rows: none, unless more of them match one than would match by coincidence."""
        matches = self.keys[np.searchsorted(self.keys, keys) % len(self.keys)] == keys
        expected = len(keys) * self.copy_share
        return matches & (matches.sum() > expected + _STANDARD_DEVIATIONS * math.sqrt(expected * (1 - self.copy_share)))


def row_keys(documents: pa.Table) -> np.ndarray:
    """A hash of each document's text and point."""
    return combine(text_keys(documents["text"]), *_grid_steps(documents).T)


def points_digest(documents: pa.Table) -> str:
    """One sum over the documents' points, whatever their order."""
    return f"{combine(np.zeros(len(documents), np.uint64), *_grid_steps(documents).T).sum():016x}"


def _grid_steps(documents: pa.Table) -> np.ndarray:
    return np.rint(degrees_of(documents) * 10**_DECIMALS).astype(np.int64)


def record_corpus(corpus: Corpus, arrays: Path) -> dict[str, Any]:
    """Save the `Learned` rows among a model's `arrays`, and return the manifest's entry for the corpus."""
    if not corpus.is_personal:
        parts = []
        for part in range(corpus.n_parts):
            rows = corpus.rows[corpus.part_rows(part)].append_column("text", corpus.read_part(part, ["text"])["text"])
            parts.append(row_keys(rows.filter(pc.equal(rows["split"], "train"))))
        keys, counts = np.unique(np.concatenate(parts), return_counts=True)
        # Each copy that was set aside may have had an original of its own.
        n_aside = corpus.tally.set_aside.get(DUPLICATE, SetAside()).count
        copy_share = (counts[counts > 1].sum() + 2 * n_aside) / (counts.sum() + n_aside)
        save(arrays, "learned", Learned(keys, min(float(copy_share), 1.0)))
    points = corpus.rows.select(["lat", "lon", "split"])
    by_split = {split: points.filter(pc.equal(points["split"], split)) for split in SPLITS}
    digests = {split: points_digest(rows) for split, rows in by_split.items() if len(rows)}
    return corpus.record | {"digests": digests, "has_row_keys": not corpus.is_personal}


def learned_rows(manifest: dict[str, Any], arrays: Path) -> Learned | None:
    return load(arrays, "learned", Learned) if (manifest.get("corpus") or {}).get("has_row_keys") else None
