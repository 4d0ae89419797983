"""Refitting a model's blend and confidence on another kind of text than it learned from."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from geovw.blend.tuning import MAX_DOCUMENTS
from geovw.corpus.checks import degrees_of
from geovw.corpus.dataframe import write_frame
from geovw.corpus.hashing import hash_strings
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError
from geovw.evaluation.evaluate import beside_gold, score
from geovw.evaluation.labelled import Labelled
from geovw.model.model import Model, load
from geovw.runtime.files import atomic_write
from geovw.runtime.store import check_replaceable, publish
from geovw.settings import validated

if TYPE_CHECKING:
    import pandas as pd

MIN_DOCUMENTS = 20


def calibrate(
    model: Model, labelled: "str | os.PathLike[str] | pd.DataFrame", output: str | os.PathLike[str], **settings: Any
) -> Model:
    """Save and open a copy of `model` whose blend and confidence suit `labelled`: a few hundred rows with points.

    Nothing of the rows themselves is stored. The new model's `metrics["dev"]` is cross-fitted on them. Further
    keywords are corpus settings.
    """
    with TemporaryDirectory(prefix="geovw-") as scratch:
        if isinstance(labelled, str | os.PathLike):
            path = Path(labelled)
        else:
            write_frame(labelled, path := Path(scratch, "documents.parquet"))
        rows = Labelled([path], validated(CorpusSettings, settings, "settings"), model.fields, None, "dev")
        return recalibrate(model, rows, Path(output))


def recalibrate(model: Model, labelled: Labelled, output: Path) -> Model:
    check_replaceable(output)
    rows = _sample(labelled)
    if len(rows) < MIN_DOCUMENTS:
        raise GeovwError(f"{labelled.name}: {len(rows)} documents are too few. Give {MIN_DOCUMENTS}, or better 300.")
    owner = hash_strings(rows["user" if rows["user"].null_count == 0 else "text"])
    combiner, answers = model.refit(model.columns_of(rows), degrees_of(rows), owner)
    predictions = beside_gold(answers, rows, model.manifest["centre"])
    scores = score(predictions, labelled.tally.n_dropped)
    manifest = model.manifest | {"metrics": {"dev": scores, "test": None}, "calibrated_from": model.id}
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=output.parent) as scratch:
        with atomic_write(arrays := Path(scratch, "arrays")) as draft:
            shutil.copytree(model.arrays, draft, copy_function=shutil.copyfile)
            draft.chmod(0o755)
            combiner.write(draft)
        publish(arrays, manifest, output)
    return load(output)


def _sample(labelled: Labelled) -> pa.Table:
    """All the rows, or an even draw of as many as are worth fitting on."""
    kept: pa.Table | None = None
    for batch in labelled:
        kept = batch if kept is None else pa.concat_tables([kept, batch])
        if len(kept) > MAX_DOCUMENTS:
            kept = kept.take(np.argsort(hash_strings(kept["id"]), kind="stable")[:MAX_DOCUMENTS])
    return kept
