"""A trained model, as programs use it. Nothing here imports Snakemake or Vowpal Wabbit."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from geovw.errors import GeovwError
from geovw.evidence.sites import UNITS_PER_DEGREE, Region, Sites, Within
from geovw.features.tokens import tokenise
from geovw.model.locator import Answers, Combiner, Locator, batch_slices, joined
from geovw.runtime.compiled import kernel
from geovw.runtime.files import read_json
from geovw.runtime.store import MANIFEST, is_model, open_model
from geovw.runtime.threads import available_cores, in_threads

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

MAX_TOP = 20
_UNFAMILIAR_MARGIN, _UNFAMILIAR_DOCUMENTS = 0.2, 20
_UNITS = np.array([[UNITS_PER_DEGREE], [UNITS_PER_DEGREE], [10_000], [10]], float)

Columns = dict[str, Any]
"""Answers by column: an array of floats with NaN for nothing, or a list of strings with None."""


class UnfamiliarTextWarning(UserWarning):
    """The texts have far more unknown words than those that the model was calibrated on."""


class Model:
    """Memory-mapped and read-only: safe across threads, fork and spawn, and while its folder is retrained."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.manifest, self.arrays = open_model(Path(folder))
        self.locator, self.combiner = Locator(self.arrays, self.settings), Combiner.open(self.arrays)
        self._tables = self.locator.tables(self.combiner.calibration)
        confine = partial(Region.within, sites=self.locator.sites, labels=self.locator.labels, tree=self.locator.tree)
        self._region_within = lru_cache(maxsize=8)(confine)
        self._has_graph = False

    @property
    def id(self) -> str:
        """A digest of the model's contents."""
        return self.manifest["id"]

    @property
    def fields(self) -> list[str]:
        """The metadata columns that the model needs beside `text`."""
        return self.manifest["fields"]

    @property
    def settings(self) -> dict[str, Any]:
        return self.manifest["settings"]

    @property
    def metrics(self) -> dict[str, Any]:
        """The figures on `dev` and `test` when the model was made."""
        return self.manifest["metrics"]

    def __repr__(self) -> str:
        return f"<geovw model {self.id} from {self.folder}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # What multiprocessing sends to a spawned worker is the path, not the arrays.
        if self._has_graph:
            raise TypeError("A model with a graph cannot be sent to another process. Call with_graph there.")
        return _reopen, (self.folder, self.id)

    def predict(
        self,
        texts: "str | Iterable[str | None] | pd.DataFrame",
        *,
        top: int = 1,
        min_confidence: float = 0.0,
        within: Within | None = None,
        explain: bool = False,
        threads: int | None = None,
    ) -> "pd.DataFrame":
        """Locate texts, or the rows of a DataFrame that has `text` and the model's `fields`.

        The result has one row an input, in the same order and with the same index: `lat`, `lon`, `place`, `country`,
        `admin1`, `confidence` (the chance that the answer is within 161 km) and `radius_km` (which holds the truth 80%
        of the time). Only blank input, and answers below `min_confidence`, give nulls.

        `top` adds alternatives as `lat_2`, `lon_2`, `place_2`, `country_2`, `confidence_2` and so on. `within` is
        country codes such as `"DE,AT"`, or a box of south, west, north, east. `explain` adds `words` and `place_names`.
        """
        from geovw.model.tables import as_columns, as_frame

        columns, index = as_columns(texts, self.fields)
        options = {"top": top, "min_confidence": min_confidence, "within": within, "explain": explain}
        answers, unknown_share = self.answer(columns, threads=threads, **options)  # type: ignore[arg-type]
        if note := self.unfamiliarity(float(unknown_share.sum()), len(unknown_share)):
            warnings.warn(note, UnfamiliarTextWarning, stacklevel=2)
        return as_frame(answers, index)

    def answer(
        self,
        columns: Sequence[Sequence[str | None]],
        *,
        top: int = 1,
        min_confidence: float = 0.0,
        within: Within | None = None,
        explain: bool = False,
        threads: int | None = None,
    ) -> tuple[Columns, np.ndarray]:
        """`predict` without pandas, from one list for the text and one for each field.

        Also returns the share of unknown words in each document that is not blank.
        """
        if not 1 <= top <= MAX_TOP or not 0 <= min_confidence <= 1:
            raise GeovwError(f"top must be from 1 to {MAX_TOP}, and min_confidence from 0 to 1.")
        region, locator = self.region(within), self.locator

        def locate(rows: slice) -> tuple[Answers, list[list[str]]]:
            tokens = tokenise([column[rows] for column in columns], locator.alphabet)
            answers = locator.locate(tokens, region, self.combiner, self._tables, top)
            if not explain:
                return answers, []
            from geovw.model.explain import explain as explained

            shown = np.where(answers.confidence[:, 0] >= min_confidence, answers.site[:, 0], -1)
            return answers, explained(locator, self.combiner, tokens, region, shown)

        pieces = batch_slices(len(columns[0]))
        parts = list(in_threads(locate, pieces, 1 if len(pieces) == 1 else threads or available_cores()))
        answers: Answers = joined([part for part, _ in parts])
        result = answer_columns(locator, answers, min_confidence, cities=self.manifest["has_cities"])
        for number, name in enumerate(("words", "place_names") if explain else ()):
            result[name] = [text or None for _, reasons in parts for text in reasons[number]]
        return result, answers.unknown_share[answers.site[:, 0] >= 0]

    def columns_of(self, batch: "pa.Table") -> list[list[str | None]]:
        """What `answer` takes, from an Arrow table of documents."""
        return [batch[name].to_pylist() for name in ["text", *self.fields]]

    def region(self, within: Within | None) -> Region:
        if within is None:
            return self.locator.everywhere
        return self._region_within(within if isinstance(within, str) else tuple(within))

    def unfamiliarity(self, total_unknown_share: float, n_documents: int) -> str | None:
        """What to tell the user if their texts are far less familiar than dev's were."""
        usual = self.combiner.calibration.mean_unknown_share
        if n_documents < _UNFAMILIAR_DOCUMENTS or total_unknown_share / n_documents < usual + _UNFAMILIAR_MARGIN:
            return None
        return (
            f"{total_unknown_share / n_documents:.0%} of these texts' words are unknown to the model, against "
            f"{usual:.0%} on its dev set. Expect worse answers; `geovw calibrate` fits the confidence to your texts."
        )

    def with_graph(self, batches: Iterable[Mapping[str, Sequence[Any]]]) -> "Model":
        """The same model, also using who mentions whom in other people's posts. Nothing is written to its folder.

        Each batch (a DataFrame will do) has `text`, `lat` and `lon`, which are NaN where the author's place is unknown,
        and perhaps the author's `screen_name` and the account in `reply_to`.
        """
        from geovw.evidence.graph import graph_of_posts

        if "graph" not in self.locator.evidence:
            raise GeovwError(f"{self.folder}: this model was trained without `graph` among its evidence.")
        locator, other = self.locator, object.__new__(Model)
        graph = graph_of_posts(batches, locator.alphabet, locator.sites, locator.tree)
        other.__dict__.update(self.__dict__, locator=locator.using(graph), _has_graph=True)
        return other


def answer_columns(locator: Locator, answers: Answers, min_confidence: float, *, cities: bool) -> Columns:
    """Sites as columns. An answer below `min_confidence` keeps only its confidence."""
    result = dict[str, Any]()
    numbers, labels = _shown(answers, locator.sites, float(min_confidence))
    # Divided here, since compiled code may multiply by the inverse, which gives 48.140000000000001.
    numbers /= _UNITS
    for rank in range(len(labels)):
        lat, lon, confidence, radius_km = (numbers[rank, row] for row in range(4))
        place, country, admin1, city = locator.labels.columns(labels[rank])
        if rank:
            named = {"lat": lat, "lon": lon, "place": place, "country": country, "confidence": confidence}
            result |= {f"{name}_{rank + 1}": values for name, values in named.items()}
        else:
            result |= {"lat": lat, "lon": lon, "place": place, "country": country, "admin1": admin1}
            result |= {"confidence": confidence, "radius_km": radius_km} | ({"city": city} if cities else {})
    return result


@kernel
def _shown(answers: Answers, sites: Sites, min_confidence: float) -> tuple[np.ndarray, np.ndarray]:
    """For each rank of answer: rows of latitudes, longitudes, confidences and radii, in whole `_UNITS`; and labels."""
    n_documents, n_ranks = answers.site.shape
    numbers, labels = np.full((n_ranks, 4, n_documents), np.nan), np.full((n_ranks, n_documents), -1, np.int32)
    for document in range(n_documents):
        is_sure = answers.confidence[document, 0] >= min_confidence
        for rank in range(n_ranks):
            site, row = answers.site[document, rank], numbers[rank, :, document]
            if site >= 0 and (is_sure or rank == 0):
                row[2] = np.rint(answers.confidence[document, rank] * 10_000)
            if site >= 0 and is_sure:
                row[0], row[1], labels[rank, document] = (
                    sites.position[site, 0],
                    sites.position[site, 1],
                    sites.label[site],
                )
                row[3] = max(np.rint(answers.radius_km[document] * 10), 1)
    return numbers, labels


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a model folder."""
    while True:
        before = _current_id(Path(folder))
        try:
            return Model(folder)
        except (GeovwError, FileNotFoundError):
            # A retraining that ends just now removes the files of the model that we began to open.
            if _current_id(Path(folder)) == before:
                raise


def _current_id(folder: Path) -> str | None:
    return read_json(folder / MANIFEST)["id"] if is_model(folder) else None


def _reopen(folder: Path, model_id: str) -> Model:
    model = load(folder)
    if model.id != model_id:
        raise GeovwError(f"{folder}: the model was replaced after it was opened. Load it again.")
    return model
