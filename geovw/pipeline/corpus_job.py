"""A job's view of the prepared corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from geovw.corpus.parts import Corpus
from geovw.geo.sphere import PRIVATE_DECIMALS
from geovw.pipeline.task import Task


class CorpusJob:
    def __init__(self, task: Task) -> None:
        self.task, self.settings, self.folder = task, task.settings, task.folder
        self.corpus = Corpus(task.folder("corpus"))

    def rows(self, split: str) -> np.ndarray:
        """The corpus's rows in one split. Training rows are numbered by their place in this."""
        return np.flatnonzero(pc.equal(self.corpus.rows["split"], split).to_numpy())

    def degrees(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([self.corpus.rows[name].to_numpy()[rows] for name in ("lat", "lon")])

    @property
    def has_users(self) -> bool:
        return self.corpus.is_personal

    def users(self, rows: np.ndarray) -> np.ndarray:
        """A number for each row, shared by one person's rows and by the copies of one text."""
        return self.corpus.rows["group"].take(rows).combine_chunks().dictionary_encode().indices.to_numpy()

    def learned_degrees(self, rows: np.ndarray) -> np.ndarray:
        """People's points are coarsened here, before anything is learned from them."""
        return self.degrees(rows).round(PRIVATE_DECIMALS) if self.has_users else self.degrees(rows)

    def training_degrees(self) -> np.ndarray:
        return self.learned_degrees(self.rows("train"))

    def training_posts(self) -> Iterator[dict[str, list[Any]]]:
        rows, columns = self.rows("train"), ["text", *filter(self.corpus.has_field, ("screen_name", "reply_to"))]
        for own, posts in self.documents(rows, columns):
            yield posts | dict(zip(("lat", "lon"), self.degrees(rows[own]).T, strict=True))

    def documents(self, rows: np.ndarray, columns: list[str]) -> Iterator[tuple[slice, dict[str, list[Any]]]]:
        """Some ascending rows' columns, a part at a time, with each part's slice of `rows`."""
        for part, own, in_part in self._by_part(rows):
            yield own, self.corpus.read_part(part, columns).take(in_part).to_pydict()

    def _by_part(self, rows: np.ndarray) -> Iterator[tuple[int, slice, np.ndarray]]:
        """Each part that has some of these ascending rows, its slice of them, and their places in it."""
        for part in range(self.corpus.n_parts):
            span = self.corpus.part_rows(part)
            own = slice(*np.searchsorted(rows, [span.start, span.stop]))
            if own.start < own.stop:
                yield part, own, rows[own] - span.start
