"""What one job knows: its step, its share of the work, and where the steps before it left theirs."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from geovw.grids.tree import Layout, Tree
from geovw.runtime.files import read_json
from geovw.runtime.store import load
from geovw.runtime.threads import in_threads
from geovw.settings import Settings

if TYPE_CHECKING:
    from geovw.corpus.parts import Corpus
    from geovw.features.tokens import Tokens
    from geovw.features.vectors import Vectors, Weighting
    from geovw.features.vocabulary import Bags, Vocabulary

STEP_FILE = "step.json"

Result = TypeVar("Result")


def only_settings(values: dict[str, Any]) -> Settings:
    """Settings with nothing but these, so that a stage cannot use one that its digest does not cover."""
    settings = Settings.model_construct()
    settings.__dict__.clear()
    settings.__dict__.update(values)
    return settings


class Job:
    def __init__(self, output: Path, threads: int = 1, max_memory_mb: int | None = None) -> None:
        self.output, self.threads, self.max_memory_mb = output, threads, max_memory_mb
        self.step: dict[str, Any] = read_json(output.parent / STEP_FILE)
        self.number, self.n_jobs = int(output.name), self.step["n_jobs"]

    @cached_property
    def settings(self) -> Settings:
        return only_settings(self.step["settings"])

    @property
    def inputs(self) -> list[Path]:
        paired = [self.step["paired"][self.number]] if "paired" in self.step else []
        return [Path(folder) for folders in [paired, *self.step["needs"].values()] for folder in folders]

    @property
    def files(self) -> list[Path]:
        """The user's own files that the job reads."""
        sources = self.step["sources"][self.number] if "sources" in self.step else []
        named = map(Path, [*self.step.get("files", []), *sources])
        return [path for top in named for path in [top, *sorted(top.rglob("*"))] if path.is_file()]

    def folders(self, role: str) -> list[Path]:
        return [Path(folder) for folder in self.step["needs"][role]]

    def folder(self, role: str) -> Path:
        return self.folders(role)[0]

    @cached_property
    def corpus(self) -> "Corpus":
        from geovw.corpus.parts import Corpus

        return Corpus(self.folder("corpus"))

    @cached_property
    def vocabulary(self) -> "Vocabulary":
        from geovw.features.vocabulary import Vocabulary

        return Vocabulary.open(self.folder("vocabulary"))

    @cached_property
    def grid(self) -> tuple[Tree, Layout]:
        return load(self.folder("grid"), "tree", Tree), load(self.folder("grid"), "layout", Layout)

    @property
    def fields(self) -> list[str]:
        return read_json(self.folder("tokens") / "fields.json")

    def rows(self, split: str) -> np.ndarray:
        """The corpus's rows in one split. Training rows are numbered by their place in this."""
        import pyarrow.compute as pc

        return np.flatnonzero(pc.equal(self.corpus.rows["split"], split).to_numpy())

    def degrees(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([self.corpus.rows[name].to_numpy()[rows] for name in ("lat", "lon")])

    @property
    def has_users(self) -> bool:
        return self.corpus.rows["user"].null_count < len(self.corpus.rows)

    def users(self, rows: np.ndarray) -> np.ndarray:
        """A number for each row's user. Without users each row has its own; with, all anonymous rows share one."""
        if not self.has_users:
            return np.arange(len(rows), dtype=np.int32)
        return self.corpus.rows["user"].take(rows).fill_null("").combine_chunks().dictionary_encode().indices.to_numpy()

    def training_degrees(self) -> np.ndarray:
        """People's points are coarsened here, before anything is learned from them."""
        from geovw.geo.sphere import PRIVATE_DECIMALS

        degrees = self.degrees(self.rows("train"))
        return degrees.round(PRIVATE_DECIMALS) if self.has_users else degrees

    def training_bags(self) -> "Callable[[Tokens], Bags]":
        """What may be learned from training documents' tokens."""
        from geovw.features.extract import mask_rare_words

        vocabulary = self.vocabulary
        if self.has_users:
            return lambda tokens: vocabulary.bags(mask_rare_words(tokens, vocabulary.keys))
        return vocabulary.bags

    def training_vectors(self, weighting: "Weighting") -> "Vectors":
        from geovw.features.vectors import stack, weigh

        bags = self.training_bags()
        return stack(part for _, part in self.each_part(self.rows("train"), lambda each: weigh(bags(each), weighting)))

    def training_posts(self) -> Iterator[dict[str, list[Any]]]:
        rows, columns = self.rows("train"), ["text", *filter(self.corpus.has_field, ("screen_name", "reply_to"))]
        for own, posts in self.documents(rows, columns):
            yield posts | dict(zip(("lat", "lon"), self.degrees(rows[own]).T, strict=True))

    def documents(self, rows: np.ndarray, columns: list[str]) -> Iterator[tuple[slice, dict[str, list[Any]]]]:
        """Some ascending rows' columns, a part at a time, with each part's slice of `rows`."""
        for part, own, in_part in self._shares(rows):
            yield own, self.corpus.read_part(part, columns).take(in_part).to_pydict()

    def _shares(self, rows: np.ndarray) -> Iterator[tuple[int, slice, np.ndarray]]:
        """Each part that has some of these ascending rows, its slice of them, and their places in it."""
        for part in range(self.corpus.n_parts):
            span = self.corpus.part_rows(part)
            own = slice(*np.searchsorted(rows, [span.start, span.stop]))
            if own.start < own.stop:
                yield part, own, rows[own] - span.start

    def each_part(self, rows: np.ndarray, work: "Callable[[Tokens], Result]") -> Iterator[tuple[slice, Result]]:
        """Apply `work` to the tokens of some ascending rows, a part at a time, with each part's slice of `rows`."""
        from geovw.features.tokens import Tokens

        folders = self.folders("tokens")

        def run(share: tuple[int, slice, np.ndarray]) -> tuple[slice, Result]:
            part, own, in_part = share
            return own, work(load(folders[part % len(folders)], str(part), Tokens).take(in_part))

        return in_threads(run, self._shares(rows), self.threads)
