"""Refitting a model's blend and confidence on another kind of text than it learned from."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from geovw.blend.tuning import MAX_DOCUMENTS
from geovw.corpus.checks import with_reasons
from geovw.corpus.hashing import hash_strings
from geovw.corpus.sketches import text_keys
from geovw.evaluation.labelled import as_paths, gold_of, held_out
from geovw.evaluation.scoring import beside_gold, score
from geovw.evaluation.summary import calibration_summary
from geovw.geo.sphere import PRIVATE_DECIMALS, degrees_of
from geovw.model.model import Model, load
from geovw.runtime.publishing import naming_failures, scratch_folder
from geovw.runtime.store import check_replaceable, publish

MIN_DOCUMENTS = 20


def calibrate(
    model: Model | str | os.PathLike[str], labelled: Any, output: str | os.PathLike[str], **settings: Any
) -> Model:
    """Save and open a copy of `model` whose blend and confidence suit `labelled`: a few hundred rows with points.

    No row is stored. The new model's `metrics["dev"]` is cross-fitted on them, and its `metrics["before"]` has the old
    model's figures. Further keywords are corpus settings.
    """
    with as_paths(labelled) as paths:
        recalibrate(model if isinstance(model, Model) else load(model), paths, settings, Path(output))
    return load(output)


def recalibrate(model: Model, paths: Sequence[Path], settings: dict[str, Any], output: Path) -> list[str]:
    """Save the new model, and return a summary of what changed."""
    check_replaceable(output)
    labelled = held_out(model, paths, settings, [], None, "dev")
    rows = labelled.rows
    for n_rows in (labelled.n_in_files, len(rows)):
        if n_rows < MIN_DOCUMENTS:
            problem = f"{labelled.name}: {n_rows} documents are too few. Give {MIN_DOCUMENTS}, or better 300."
            raise with_reasons(problem, labelled.tally)
    if len(rows) > MAX_DOCUMENTS:
        rows = rows.take(np.argsort(hash_strings(rows["id"]), kind="stable")[:MAX_DOCUMENTS])
    has_users = rows["user"].null_count < len(rows)
    owner = hash_strings(rows["user"]) if rows["user"].null_count == 0 else text_keys(rows["text"])
    gold = degrees_of(rows).round(PRIVATE_DECIMALS) if has_users or model.manifest["has_users"] else degrees_of(rows)
    texts, centre = model.columns_of(rows), np.array(model.manifest["centre"])
    combiner, refitted = model.refit(texts, gold, owner)
    before, after = (
        score(beside_gold(answers, gold_of(rows), centre), labelled.tally.n_dropped)
        for answers in (model.answer(texts)[0], refitted)
    )
    manifest = model.manifest | {
        "metrics": {"dev": after, "test": None, "before": before},
        "calibrated_from": model.id,
        "calibrated_on": {"digest": labelled.files_digest, "split": labelled.split},
    }
    with naming_failures(output), scratch_folder(output) as scratch:
        (arrays := scratch / "arrays").mkdir()
        for path in model.arrays.iterdir():
            shutil.copyfile(path, arrays / path.name)
        combiner.write(arrays)
        publish(arrays, manifest, output)
    return calibration_summary(before, after) + labelled.tally.lines()
