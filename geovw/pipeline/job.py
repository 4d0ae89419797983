"""A job's view of the corpus together with its tokens, features and grid."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from geovw.features.extract import mask_rare_words
from geovw.features.tokens import Tokens
from geovw.features.vectors import Vectors, Weighting, stack, weigh
from geovw.features.vocabulary import Bags, Vocabulary
from geovw.grids.tree import Layout, Tree
from geovw.pipeline.corpus_job import CorpusJob
from geovw.runtime.files import read_json
from geovw.runtime.store import load
from geovw.runtime.threads import in_threads

Result = TypeVar("Result")


class Job(CorpusJob):
    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.open(self.folder("features"))

    @cached_property
    def grid(self) -> tuple[Tree, Layout]:
        return load(self.folder("grid"), "tree", Tree), load(self.folder("grid"), "layout", Layout)

    @property
    def fields(self) -> list[str]:
        return read_json(self.folder("tokens") / "fields.json")

    def training_bags(self) -> Callable[[Tokens], Bags]:
        """What may be learned from training documents' tokens."""
        vocabulary = self.vocabulary
        if self.has_users:
            return lambda tokens: vocabulary.bags(mask_rare_words(tokens, vocabulary.keys))
        return vocabulary.bags

    def training_vectors(self, weighting: Weighting) -> Vectors:
        bags = self.training_bags()
        return stack(part for _, part in self.each_part(self.rows("train"), lambda each: weigh(bags(each), weighting)))

    def each_part(self, rows: np.ndarray, work: Callable[[Tokens], Result]) -> Iterator[tuple[slice, Result]]:
        """Apply `work` to the tokens of some ascending rows, a part at a time, with each part's slice of `rows`."""
        folders = self.task.folders("tokens")

        def run(share: tuple[int, slice, np.ndarray]) -> tuple[slice, Result]:
            part, own, in_part = share
            return own, work(load(folders[part % len(folders)], str(part), Tokens).take(in_part))

        return in_threads(run, self._by_part(rows), self.task.threads)
