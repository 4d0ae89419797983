"""geovw as a scikit-learn estimator. It follows that library's protocol, and imports it only when called from it."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from geovw.corpus.columns import find_roles
from geovw.corpus.dataframe import is_frame
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError
from geovw.evaluation.metrics import errors_km
from geovw.geo.sphere import NEAR_KM
from geovw.model.model import Model, load
from geovw.pipeline.train import train
from geovw.runtime.store import open_model, publish


class Geolocator:
    """Learns points from texts. Further keywords are the model and corpus settings of `geovw.train`.

    Texts are a sequence of strings, or a table with `text` and perhaps fields and authors. Points are an `(n, 2)` array
    of latitudes and longitudes, or a table with `lat` and `lon`. After `fit`, `model_` is the `Model`, which lives in a
    temporary folder for as long as the estimator does.
    """

    model_: Model

    def __init__(
        self, preset: str = "full", *, near_km: float = NEAR_KM, cores: int | None = None, **settings: Any
    ) -> None:
        self.preset, self.near_km, self.cores, self.settings = preset, near_km, cores, settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"preset": self.preset, "near_km": self.near_km, "cores": self.cores} | self.settings

    def set_params(self, **params: Any) -> Self:
        Geolocator.__init__(self, **self.get_params() | params)
        return self

    def __repr__(self) -> str:
        return f"Geolocator({', '.join(f'{name}={value!r}' for name, value in self.get_params().items())})"

    def fit(self, X: Any, y: Any) -> Self:
        documents, degrees = _as_documents(X), _as_degrees(y, len(X))
        documents = documents.assign(lat=degrees[:, 0], lon=degrees[:, 1])
        # The caller has chosen these rows to learn from, whatever splits they once had.
        settings = {"split_column": "none"} | self.settings
        folder = TemporaryDirectory(prefix="geovw-")
        self.model_ = train(
            documents, Path(folder.name, "model"), preset=self.preset, cores=self.cores, quiet=True, **settings
        )
        self._folder = folder
        return self

    def predict(self, X: Any) -> np.ndarray:
        """An `(n, 2)` array of latitudes and longitudes, with NaN for a blank text."""
        return self._fitted().predict(_as_documents(X), threads=self.cores)[["lat", "lon"]].to_numpy()

    def score(self, X: Any, y: Any) -> float:
        """The share of answers within `near_km`, from 0 to 1."""
        centre = np.array(self._fitted().manifest["centre"])
        return float(np.mean(errors_km(self.predict(X), _as_degrees(y, len(X)), centre) <= self.near_km))

    def save(self, output: str | os.PathLike[str]) -> None:
        """Write an ordinary model folder, for `geovw.load` and the commands."""
        manifest, arrays = open_model(self._fitted().folder)
        publish(arrays, manifest, Path(output), keep=True)

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise GeovwError("This Geolocator has not been fitted. Call fit(texts, points) first.")
        return self.model_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True, multi_output=True, single_output=False),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(one_d_array=True, string=True),
        )

    def __getstate__(self) -> dict[str, Any]:
        """With the model's files, since a worker that sends back a fitted estimator takes its folder with it."""
        files = {}
        if self.__sklearn_is_fitted__():
            folder = self.model_.folder
            files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        return {"params": self.get_params(), "files": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Geolocator.__init__(self, **state["params"])
        if state["files"]:
            self._folder = TemporaryDirectory(prefix="geovw-")
            for name, content in state["files"].items():
                path = Path(self._folder.name, name)
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
            self.model_ = load(self._folder.name)


def _as_table(values: Any) -> pd.DataFrame | None:
    """Any library's table in pandas, or None for anything else, such as a single column."""
    if not is_frame(values) or len(getattr(values, "shape", ())) != 2:
        return None
    return values if isinstance(values, pd.DataFrame) else pa.table(values).to_pandas()


def _as_documents(texts: Any) -> pd.DataFrame:
    if (table := _as_table(texts)) is not None:
        return table.set_axis(["text"], axis=1) if table.shape[1] == 1 else table
    values = np.asarray(texts, object)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise GeovwError("The texts must be a sequence of strings, or a table with a column named text.")
    return pd.DataFrame({"text": values.ravel()})


def _as_degrees(points: Any, n_texts: int) -> np.ndarray:
    if (table := _as_table(points)) is not None:
        roles = find_roles(list(map(str, table.columns)), CorpusSettings())
        points = table[[roles["lat"], roles["lon"]]] if {"lat", "lon"} <= roles.keys() else table
    try:
        degrees = np.asarray(points, np.float64)
    except (TypeError, ValueError) as error:
        raise GeovwError(f"The points must be numbers: {error}.") from error
    if degrees.shape != (n_texts, 2):
        raise GeovwError(f"The points need the shape ({n_texts}, 2), of latitudes and longitudes, not {degrees.shape}.")
    return degrees
