"""The last job of a configuration: make the model, fit it on dev, and score it."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import geovw
from geovw.evaluation.metrics import city_accuracy, errors_km, figures
from geovw.evidence.graph import graph_of_posts
from geovw.features import alphabet
from geovw.features.tokens import Tokens
from geovw.geo.sphere import PRIVATE_DECIMALS
from geovw.geo.towns import snapshot
from geovw.model.locator import Answers, Combiner, Locator, batch_slices, joined
from geovw.model.model import answer_columns
from geovw.model.outputs import as_arrays
from geovw.model.tuning import MAX_DOCUMENTS, fit_combiner
from geovw.pipeline.assemble import assemble, city_source, geonames_file
from geovw.pipeline.job import Job
from geovw.pipeline.plan import library_versions
from geovw.runtime.files import atomic_write, link_or_copy, remove, write_json
from geovw.runtime.store import publish


def result(job: Job, scratch: Path) -> None:
    """Writes `model/`, `predictions.parquet` and, last of all, `metrics.json`."""
    folder, arrays, settings = Path(job.step["folder"]), scratch / "arrays", job.step["settings"]
    assemble(job, arrays)
    locator = Locator(arrays, settings)
    if "graph" in locator.evidence:
        locator = locator.using(graph_of_posts(_training_posts(job), locator.alphabet, locator.sites, locator.tree))
    combiner, rows, answers = _fit_and_answer(job, locator)
    combiner.write(arrays)

    tree, layout = job.grid
    centre = layout.centroid[0].round(PRIVATE_DECIMALS)
    predictions = _predictions(job, rows, answer_columns(locator, answers, 0, cities=bool(city_source(job))), centre)
    scores = {split: _score(predictions.filter(pc.field("split") == split), job) for split in ("dev", "test")}
    sizes = {
        "n_train": int(tree.n_documents[0]),
        "n_features": job.vocabulary.size,
        "n_cells": len(tree.leaves),
        "n_first_level_cells": int(tree.n_children[0]),
        "n_levels": int(tree.level[-1]),
    }
    geonames = geonames_file(job)
    manifest = {
        "preset": job.step["preset"],
        "settings": settings | {"geonames": geonames and geonames.name},
        "fields": job.fields,
        "has_users": job.has_users,
        "has_cities": bool(city_source(job)),
        "centre": centre.tolist(),
        "metrics": scores,
        **sizes,
        "versions": {"geovw": geovw.__version__, "tokeniser": alphabet.VERSION, "gazetteer": snapshot(geonames)}
        | library_versions(),
    }
    publish(arrays, manifest, folder / "model")
    with atomic_write(folder / "predictions.parquet") as draft:
        pq.write_table(predictions, draft)
    _keep_vw_files(job, folder / "vw")
    about = {key: manifest[key] for key in ("preset", "settings", "fields")}
    write_json(folder / "metrics.json", scores | sizes | about | {"work": job.step["needs"]})


def _training_posts(job: Job) -> Any:
    columns = ["text", *filter(job.corpus.has_field, ("screen_name", "reply_to"))]
    for part in range(job.corpus.n_parts):
        rows = job.corpus.rows[job.corpus.part_rows(part)]
        posts = job.corpus.read_part(part, columns).append_column("lat", rows["lat"]).append_column("lon", rows["lon"])
        yield posts.filter(pc.equal(rows["split"], "train")).to_pydict()


def _fit_and_answer(job: Job, locator: Locator) -> tuple[Combiner, np.ndarray, Answers]:
    """The fitted combiner, the held-out rows, and their answers. No answer comes from a fit that saw its own row."""
    dev = job.rows("dev")
    fitted = dev[:: -(-len(dev) // MAX_DOCUMENTS) or 1]

    def over_rows(rows: np.ndarray, work: Any) -> list[Any]:
        def in_chunks(tokens: Tokens) -> list[Any]:
            return [work(tokens.take(chunk)) for chunk in batch_slices(len(tokens.start))]

        return [piece for _, pieces in job.each_part(rows, in_chunks) for piece in pieces]

    examined = over_rows(fitted, lambda tokens: locator.examine(tokens, locator.everywhere))
    if not examined:
        # Without dev rows, an empty slice of a training row still gives arrays of the right shape.
        examined = over_rows(job.rows("train")[:1], lambda one: locator.examine(one.take(slice(0)), locator.everywhere))
    combiner, answers = fit_combiner(
        locator, joined(examined), job.degrees(fitted), job.users(fitted), None, job.threads
    )
    rest, tables = np.setdiff1d(np.append(dev, job.rows("test")), fitted), locator.tables(combiner.calibration)
    others = over_rows(rest, lambda tokens: locator.locate(tokens, locator.everywhere, combiner, tables))
    return combiner, np.append(fitted, rest), joined([answers, *others])


def _predictions(job: Job, rows: np.ndarray, answers: dict[str, Any], centre: np.ndarray) -> pa.Table:
    gold = job.corpus.rows.take(rows)
    error_km = errors_km(np.column_stack([answers["lat"], answers["lon"]]), job.degrees(rows), centre)
    columns = {"row": rows, "id": gold["id"], "split": gold["split"], "date": gold["date"]}
    columns |= as_arrays(answers)
    columns |= {f"gold_{name}": gold[name] for name in ("lat", "lon", "city") if name in gold.column_names}
    return pa.table(columns | {"error_km": error_km}).sort_by("row")


def _score(predictions: pa.Table, job: Job) -> dict[str, Any] | None:
    if not len(predictions):
        return None
    scores = figures(predictions["error_km"].to_numpy())
    scores |= {"n_dropped": job.corpus.tally.n_dropped, "n_unanswered": predictions["lat"].null_count}
    if {"city", "gold_city"} <= set(predictions.column_names):
        scores["city_accuracy"] = city_accuracy(predictions["city"], predictions["gold_city"])
    return scores


def _keep_vw_files(job: Job, target: Path) -> None:
    remove(target)
    if job.settings.keep_vw and job.settings.method == "lr":
        with atomic_write(target) as draft:
            draft.mkdir()
            for folder in job.folders("fits"):
                for path in [*folder.glob("*.vw"), *folder.glob("*.model")]:
                    link_or_copy(path, draft / path.name)
