"""Scoring a model, and another system beside it, against gold points."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import degrees_of
from geovw.corpus.documents import SCHEMA, Tally
from geovw.corpus.hashing import hash_strings, occurrence
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError
from geovw.evaluation import metrics
from geovw.evaluation.labelled import Labelled
from geovw.evidence.sites import Within
from geovw.model.model import Model
from geovw.model.outputs import as_arrays, unescaped

ANSWER_GROUPS = ("answer_place", "answer_country", "answer_admin1")
PERIODS = {"year": "%Y", "month": "%Y-%m"}


def group_fields(by: str | None) -> list[str]:
    """The corpus's field, if any, that grouping by this needs."""
    return [] if by is None or by in {*SCHEMA.names, *PERIODS, *ANSWER_GROUPS} else [by]


def beside_gold(answers: dict[str, Any], documents: pa.Table, centre: np.ndarray) -> pa.Table:
    """The documents' `id`, `split` and `date`, a model's answers, the gold columns as `gold_NAME`, and `error_km`."""
    columns = {name: documents[name] for name in ("id", "split", "date")} | as_arrays(answers)
    columns |= {f"gold_{name}": documents[name] for name in ("lat", "lon", "city") if name in documents.column_names}
    table = pa.table(columns)
    return table.append_column("error_km", [metrics.errors_km(degrees_of(table), degrees_of(documents), centre)])


def score(predictions: pa.Table, n_dropped: int) -> dict[str, Any]:
    """The figures of a table from `beside_gold`."""
    scores = metrics.figures(predictions["error_km"].to_numpy())
    scores |= {"n_dropped": n_dropped, "n_unanswered": predictions["lat"].null_count}
    if {"city", "gold_city"} <= set(predictions.column_names):
        scores["city_accuracy"] = metrics.city_accuracy(predictions["city"], predictions["gold_city"])
    return scores


def score_model(
    model: Model, labelled: Labelled, *, by: str | None, predictions: Path | None, within: Within | None
) -> dict[str, Any]:
    if labelled.is_derived and labelled.split == "test" and model.metrics["test"] is None:
        raise GeovwError(
            f"{labelled.name}: it has no split column, and the model held out no test rows, so it may have learned "
            "from these. Use a file that it has not seen, or train with --set hold_out_test=true."
        )
    centre, parts = np.array(model.manifest["centre"]), []
    for batch in labelled:
        part = beside_gold(model.answer(model.columns_of(batch), within=within)[0], batch, centre)
        parts.append(part.append_column("group", _groups(by, batch, part)) if by else part)
    rows = pa.concat_tables(parts)
    error_km, confidence = rows["error_km"].to_numpy(), rows["confidence"].to_numpy()
    scores = score(rows, labelled.tally.n_dropped) | {
        "split": labelled.split,
        "intervals": metrics.intervals(error_km),
        "mean_confidence": round(100 * float(np.nan_to_num(confidence).mean()), 2),
        "within_radius": round(100 * float((error_km <= rows["radius_km"].to_numpy()).mean()), 2),
        "coverage": metrics.by_coverage(error_km, confidence),
    }
    if by:
        scores["groups"] = metrics.by_group(error_km, rows["group"].fill_null("").to_numpy())
    if predictions:
        their_km, n_unanswered = rival_errors_km(predictions, rows, centre)
        scores["other"] = metrics.figures(their_km) | {
            "n_unanswered": n_unanswered,
            "intervals": metrics.intervals(their_km),
            "model_minus_other": metrics.paired_test(error_km, their_km),
        }
    return scores


def _groups(by: str, batch: pa.Table, answers: pa.Table) -> pa.ChunkedArray:
    if by in PERIODS:
        return pc.strftime(batch["date"], PERIODS[by])
    return (batch[by] if by in batch.column_names else answers[by.removeprefix("answer_")]).cast(pa.string())


def rival_errors_km(path: Path, predictions: pa.Table, centre: np.ndarray) -> tuple[np.ndarray, int]:
    """Another system's errors on these documents, and how many it left out. Repeated ids are paired in order."""
    documents = read_documents(path, CorpusSettings(), Tally(), labelled=False, text_optional=True)
    ids, batches = predictions["id"], [batch.select(["id", "lat", "lon"]) for batch in documents]
    theirs = pa.concat_tables(batches) if batches else SCHEMA.empty_table()
    if theirs["id"].null_count == len(theirs) or theirs["lat"].null_count == len(theirs):
        raise GeovwError(f"{path}: a file of predictions needs the columns id, lat and lon.")
    keys = [hash_strings(unescaped(pc.utf8_trim_whitespace(column))) for column in (theirs["id"], ids)]
    their_keys, our_keys = (key + occurrence(key).astype(np.uint64) for key in keys)
    found = pc.index_in(pa.array(our_keys), pa.array(their_keys))
    if found.null_count == len(ids):
        raise GeovwError(f"{path}: none of its ids, such as {theirs['id'][0]}, is the corpus's, such as {ids[0]}.")
    answers, gold = degrees_of(theirs.take(found)), np.column_stack([predictions["gold_lat"], predictions["gold_lon"]])
    return metrics.errors_km(answers, gold, centre), int(np.isnan(answers).any(axis=1).sum())
