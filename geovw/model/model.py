"""A trained model, as programs use it. Nothing here imports Snakemake or Vowpal Wabbit."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from geovw.blend.combiner import Combiner
from geovw.errors import GeovwError
from geovw.evidence.area import Area, area_of
from geovw.evidence.base import Texts
from geovw.evidence.region import Region
from geovw.evidence.sites import Within
from geovw.geo.sphere import NEAR_KM
from geovw.grids.boxes import Boxes
from geovw.model.built_in import WORLD, world_folder
from geovw.model.columns import Columns, answer_columns
from geovw.model.locating import Request, locate
from geovw.model.locator import Locator, in_batches
from geovw.model.migrations import upgraded
from geovw.model.priors import SURE
from geovw.runtime.files import read_json
from geovw.runtime.store import MANIFEST, is_model, open_model
from geovw.runtime.store import load as load_part
from geovw.runtime.threads import available_cores

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from scipy.sparse import csr_array

MAX_TOP = 20
LEAST_NEAR_KM, MOST_NEAR_KM = 0.1, 20_000
_UNFAMILIAR_MARGIN, _UNFAMILIAR_DOCUMENTS = 0.2, 20
_REGIONS_KEPT = 8

Documents: TypeAlias = "str | Iterable[str | None] | pd.DataFrame"


class UnfamiliarTextWarning(UserWarning):
    """The texts have far more unknown words than those that the model was calibrated on."""


class Model:
    """Memory-mapped and read-only: safe across threads, fork and spawn, and while its folder is retrained."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.manifest, self.arrays = upgraded(*open_model(Path(folder)))
        self.locator = locator = Locator(self.arrays, self.settings)
        self.combiner = Combiner.open(self.arrays, self.settings, locator.sites.scales_km, list(locator.columns))
        confine = partial(Region.within, sites=locator.sites, labels=locator.labels, tree=locator.tree)
        self._region_within = lru_cache(_REGIONS_KEPT)(confine)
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

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def can_tag(self) -> bool:
        return "places" in self.locator.evidence

    def __repr__(self) -> str:
        return f"<geovw model {self.id} from {self.folder}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # What multiprocessing sends to a spawned worker is the path, not the arrays.
        if self._has_graph:
            raise TypeError("A model with a graph cannot be sent to another process. Call with_graph there.")
        return _reopen, (self.folder, self.id)

    def predict(
        self,
        texts: Documents,
        *,
        top: int = 1,
        min_confidence: float = 0.0,
        within: Within | None = None,
        explain: bool = False,
        together: bool = False,
        near_km: float = NEAR_KM,
        threads: int | None = None,
    ) -> "pd.DataFrame":
        """Locate texts, or the rows of a DataFrame that has `text` and the model's `fields`.

        The result has one row an input, in the same order and with the same index: `lat`, `lon`, `place`, `country`,
        `admin1`, `confidence` (the chance that the answer is within `near_km`), `radius_km` (which holds the truth 80%
        of the time), `country_name`, `admin1_name`, `place_km` and `place_kind`. Only blank input, and answers below
        `min_confidence`, give nulls. A polars or Arrow table will do for a DataFrame.

        `top` adds alternatives as `lat_2`, `lon_2`, `place_2`, `country_2`, `confidence_2` and so on. `within` is
        country codes such as `"DE,AT"`, or a box of south, west, north, east. `explain` adds `words` and `place_names`.
        `together` takes the texts as one collection, and learns where it lies from its sure answers.
        """
        from geovw.model.tables import as_frame

        columns, index = self._columns(texts)
        options = {"top": top, "min_confidence": min_confidence, "within": within, "explain": explain}
        options |= {"together": together, "near_km": near_km, "threads": threads}
        answers, unknown_share = self.answer(columns, **options)  # type: ignore[arg-type]
        if note := self.unfamiliarity(float(unknown_share.sum()), len(unknown_share)):
            warnings.warn(note, UnfamiliarTextWarning, stacklevel=2)
        return as_frame(answers, index)

    def answer(
        self,
        columns: Texts,
        *,
        top: int = 1,
        min_confidence: float = 0.0,
        within: Within | None = None,
        explain: bool = False,
        together: bool = False,
        area: Area | None = None,
        near_km: float = NEAR_KM,
        threads: int | None = None,
    ) -> tuple[Columns, np.ndarray]:
        """`predict` without pandas, from one list for the text and one for each field.

        Also returns the share of unknown words in each document that is not blank. To stream a collection, give each
        batch the `area` that `area_of` found in all of them.
        """
        if not 1 <= top <= MAX_TOP or not 0 <= min_confidence <= 1:
            raise GeovwError(f"top must be from 1 to {MAX_TOP}, and min_confidence from 0 to 1.")
        if not LEAST_NEAR_KM <= near_km <= MOST_NEAR_KM:
            raise GeovwError(f"near_km must be from {LEAST_NEAR_KM} to {MOST_NEAR_KM:,}.")
        if together and area is None:
            area = self.area_of([columns], within=within, threads=threads)
        request = Request(self.region(within), area, top, near_km, min_confidence if explain else None)
        answers = in_batches(partial(locate, self.locator, self.combiner, request), columns, threads)
        result = answer_columns(self.locator, answers, min_confidence, cities=self.manifest["has_cities"])
        if explain:
            result["words"], result["place_names"] = ([text or None for text in each] for each in answers.reasons.T)
        return result, answers.unknown_share[answers.site[:, 0] >= 0]

    def tag(
        self,
        texts: Documents,
        *,
        spans: Sequence[Sequence[tuple[int, int]]] | None = None,
        within: Within | None = None,
        min_confidence: float = 0.0,
        together: bool = False,
        threads: int | None = None,
    ) -> "pd.DataFrame":
        """A row for each place name: the text's `row` from 0, `start` and `end` in code points, `name`, and its place.

        With `spans`, which are each text's `(start, end)` pairs, those alone are resolved, each in its own row.
        """
        from geovw.model.tagging import tag_frame

        options = {"within": within, "min_confidence": min_confidence, "together": together, "threads": threads}
        return tag_frame(self, texts, spans=spans, **options)

    def area_of(self, batches: Iterable[Texts], *, within: Within | None = None, threads: int | None = None) -> Area:
        """Where a collection lies. Each text is answered alone and only once, so the area cannot feed on itself."""
        weight, request = np.zeros(len(self.locator.sites.node)), Request(self.region(within))
        for texts in batches:
            answers = in_batches(partial(locate, self.locator, self.combiner, request), texts, threads)
            site, confidence = answers.site.ravel(), answers.confidence.ravel()
            np.add.at(weight, site, confidence * ((site >= 0) & (confidence >= SURE)))
        return area_of(weight, self.locator.sites)

    @property
    def cells(self) -> "pd.DataFrame":
        """A row for each leaf, in the order of the columns of `cell_probabilities`."""
        from geovw.model.cells import leaf_table

        return leaf_table(self.locator, load_part(self.arrays, "boxes", Boxes))

    def cell_probabilities(self, texts: Documents, *, threads: int | None = None) -> "csr_array":
        """Sparse `(documents, leaves)` probabilities. Those under 0.00001 are left out, and the rest sum to 1."""
        from geovw.model.cells import leaf_probabilities

        return leaf_probabilities(self.locator, self.combiner, self._columns(texts)[0], threads)

    def _columns(self, texts: Documents) -> tuple[Texts, "pd.Index"]:
        from geovw.model.tables import as_columns

        return as_columns(texts, self.fields, self.manifest.get("text_column"))

    def columns_of(self, batch: "pa.Table") -> list[list[str | None]]:
        """What `answer` takes, from an Arrow table of documents."""
        return [batch[name].to_pylist() for name in ["text", *self.fields]]

    def ranked_levels(self, document: Sequence[str]) -> list[np.ndarray]:
        """For a text and its fields: the nodes that compete at each level of the search, best first."""
        query, _ = self.locator.propose([[value] for value in document])
        return self.locator.ranker.ranked_levels(query.bags)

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
        if "graph" not in self.locator.evidence:
            raise GeovwError(f"{self.folder}: this model was trained without `graph` among its evidence.")
        other, graph = object.__new__(Model), self.locator.evidence["graph"].given(batches)
        # `copy` would go through `__reduce__`, and open the folder again.
        vars(other).update(vars(self), locator=self.locator.using({"graph": graph}), _has_graph=True)
        return other

    def refit(self, texts: Texts, gold_degrees: np.ndarray, owner: np.ndarray) -> tuple[Combiner, Columns]:
        """The blend and confidence that suit some documents, and their cross-fitted answers."""
        from geovw.blend.tuning import fit_combiner

        candidates = in_batches(self.locator.candidates, texts, None)
        combiner, answers = fit_combiner(self.combiner, candidates, gold_degrees, owner, available_cores())
        return combiner, answer_columns(self.locator, answers, cities=self.manifest["has_cities"])


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a model folder, or the built-in model `world` unless a folder here has that name."""
    if os.fspath(folder) == WORLD and not Path(WORLD, MANIFEST).exists():
        return Model(world_folder())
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
