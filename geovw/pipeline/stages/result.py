"""The last job of a configuration: make the model, fit it on dev, and score it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

import geovw
from geovw.blend.combiner import Answers, Combiner
from geovw.blend.tuning import MAX_DOCUMENTS, fit_combiner
from geovw.corpus.download import dumps_among
from geovw.evaluation.exposure import record_corpus
from geovw.evaluation.scoring import beside_gold, score
from geovw.evidence.base import Texts
from geovw.features import alphabet
from geovw.geo.sphere import PRIVATE_DECIMALS
from geovw.geo.towns import snapshot
from geovw.model.columns import answer_columns
from geovw.model.locator import Locator, batches_of, joined
from geovw.pipeline.assemble import assemble, city_source
from geovw.pipeline.job import Job
from geovw.pipeline.kept_vw import keep_vw_files
from geovw.pipeline.staleness import library_versions
from geovw.pipeline.task import Task
from geovw.runtime.files import remove, remove_drafts, write_json
from geovw.runtime.publishing import published
from geovw.runtime.store import publish
from geovw.runtime.threads import in_threads
from geovw.settings import Settings


def run(task: Task, scratch: Path) -> None:
    """Writes `model/`, `predictions.parquet` and, last of all, `metrics.json`."""
    folder, arrays, settings = Path(task.step["folder"]), scratch / "arrays", task.step["settings"]
    job = Job(task)
    job.settings = Settings(**settings)
    remove_drafts(folder)
    with ThreadPoolExecutor(1) as pool:  # Assembling keeps only one core busy for long stretches.
        recording = pool.submit(record_corpus, job.corpus, arrays)
        assemble(job, arrays)
    locator = Locator(arrays, settings)
    locator = locator.using({name: evidence.for_tuning(job) for name, evidence in locator.evidence.items()})
    combiner, rows, answers = _fit_and_answer(job, locator)
    combiner.write(arrays)

    tree, layout = job.grid
    centre = layout.centroid[0].round(PRIVATE_DECIMALS)
    answered = answer_columns(locator, answers, cities=bool(city_source(job)))
    predictions = beside_gold(answered, job.corpus.rows.take(rows), centre).add_column(0, "row", [rows]).sort_by("row")
    held_out = {split: predictions.filter(pc.field("split") == split) for split in ("dev", "test")}
    scores = {split: score(own, job.corpus.tally.n_dropped) if len(own) else None for split, own in held_out.items()}
    sizes = {
        "n_train": int(tree.n_documents[0]),
        "n_features": job.vocabulary.size,
        "n_cells": len(tree.leaves),
        "n_first_level_cells": int(tree.n_children[0]),
        "n_levels": int(tree.level[-1]),
    }
    geonames = job.settings.geonames_file
    manifest = {
        "preset": task.step["preset"],
        "settings": settings | {"geonames": geonames and geonames.name},
        "fields": job.fields,
        "text_column": job.corpus.tally.text_column,
        "corpus": recording.result(),
        "dumps": _dumps(task),
        "has_users": job.has_users,
        "has_cities": bool(city_source(job)),
        "centre": centre.tolist(),
        "metrics": scores,
        **sizes,
        "versions": {"geovw": geovw.__version__, "tokeniser": alphabet.VERSION, "gazetteer": snapshot(geonames)}
        | library_versions(),
    }
    publish(arrays, manifest, folder / "model")
    with published(folder / "predictions.parquet") as draft:
        pq.write_table(predictions, draft)
    remove(folder / "vw")
    if job.settings.keep_vw and job.settings.method == "lr":
        with published(folder / "vw") as draft:
            keep_vw_files(job, locator.sites.degrees(slice(len(tree.parent))), draft)
    about = {key: manifest[key] for key in ("preset", "settings", "fields")}
    write_json(folder / "metrics.json", scores | sizes | about | {"work": task.needs})


def _fit_and_answer(job: Job, locator: Locator) -> tuple[Combiner, np.ndarray, Answers]:
    """The fitted combiner, the held-out rows, and their answers. No answer comes from a fit that saw its own row."""
    dev = job.rows("dev")
    most = min(job.settings.tuning_documents or MAX_DOCUMENTS, MAX_DOCUMENTS)
    fitted = dev[:: max(ceil(len(dev) / most), 1)]
    rest = np.setdiff1d(np.append(dev, job.rows("test")), fitted)

    def over(rows: np.ndarray, work: Callable[[Texts], Any]) -> list[Any]:
        parts = job.documents(rows, ["text", *job.fields])
        batches = (batch for _, texts in parts for batch in batches_of(list(texts.values())))
        return list(in_threads(work, batches, job.task.threads))

    # Without dev rows, no texts still give arrays of the right shape.
    candidates = joined(over(fitted, locator.candidates) or [locator.candidates([[]] * (1 + len(job.fields)))])
    start = Combiner.unfitted(job.task.step["settings"], locator.sites.scales_km, locator.columns)
    combiner, answers = fit_combiner(
        start, candidates, job.learned_degrees(fitted), job.users(fitted), job.task.threads
    )
    others = over(rest, lambda texts: combiner.answer(locator.candidates(texts)))
    return combiner, np.append(fitted, rest), joined([answers, *others])


def _dumps(task: Task) -> list[str]:
    """The Wikipedia dumps behind the corpus. Plain URLs are never recorded, as they can hold tokens."""
    downloads = {folder for read in Task(task.folder("corpus")).inputs for folder in Task(read).inputs}
    return dumps_among(path.name for folder in downloads for path in folder.glob("*"))
