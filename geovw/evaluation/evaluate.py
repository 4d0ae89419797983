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


def score_model(
    model: Model,
    labelled: Labelled,
    *,
    by: str | None = None,
    predictions: Path | None = None,
    within: Within | None = None,
) -> dict[str, Any]:
    if labelled.is_derived and labelled.split == "test" and model.metrics["test"] is None:
        raise GeovwError(
            f"{labelled.name}: it has no split column, and the model held out no test rows, so it may have learned "
            "from these. Use a file that it has not seen, or train with --set hold_out_test=true."
        )
    parts = []
    for batch in labelled:
        answers = as_arrays(model.answer(model.columns_of(batch), within=within)[0])
        columns = {name: batch[name] for name in ("id", "lat", "lon", "city") if name in batch.column_names}
        columns |= {f"answer_{name}": values for name, values in answers.items()}
        parts.append(pa.table(columns | ({"group": _groups(by, batch, columns)} if by else {})))
    rows = pa.concat_tables(parts)
    gold, centre = degrees_of(rows), np.array(model.manifest["centre"])
    answered = np.column_stack([rows["answer_lat"].to_numpy(), rows["answer_lon"].to_numpy()])
    error_km, confidence = metrics.errors_km(answered, gold, centre), rows["answer_confidence"].to_numpy()
    scores = metrics.figures(error_km) | {
        "n_dropped": labelled.tally.n_dropped,
        "n_unanswered": rows["answer_lat"].null_count,
        "split": labelled.split,
        "intervals": metrics.intervals(error_km),
        "mean_confidence": round(100 * float(np.nan_to_num(confidence).mean()), 2),
        "within_radius": round(100 * float((error_km <= rows["answer_radius_km"].to_numpy()).mean()), 2),
        "coverage": metrics.by_coverage(error_km, confidence),
    }
    if {"city", "answer_city"} <= set(rows.column_names):
        scores["city_accuracy"] = metrics.city_accuracy(rows["answer_city"], rows["city"])
    if by:
        scores["groups"] = metrics.by_group(error_km, rows["group"].fill_null("").to_numpy())
    if predictions:
        theirs = other_answers(predictions, rows["id"])
        their_km = metrics.errors_km(theirs, gold, centre)
        scores["other"] = metrics.figures(their_km) | {
            "n_unanswered": int(np.isnan(theirs).any(axis=1).sum()),
            "intervals": metrics.intervals(their_km),
            "model_minus_other": metrics.paired_test(error_km, their_km),
        }
    return scores


def _groups(by: str, batch: pa.Table, answers: dict[str, Any]) -> pa.ChunkedArray:
    if by in PERIODS:
        return pc.strftime(batch["date"], PERIODS[by])
    return (batch[by] if by in batch.column_names else answers[by]).cast(pa.string())


def other_answers(path: Path, ids: pa.ChunkedArray) -> np.ndarray:
    """Another system's points for these ids, NaN where it has none. Repeated ids are paired in order."""
    batches = []
    for batch in read_documents(path, CorpusSettings(), Tally(), labelled=False, text_optional=True):
        batches.append(batch.select(["id", "lat", "lon"]))
    theirs = pa.concat_tables(batches) if batches else SCHEMA.empty_table()
    if theirs["id"].null_count == len(theirs) or theirs["lat"].null_count == len(theirs):
        raise GeovwError(f"{path}: a file of predictions needs the columns id, lat and lon.")
    keys = [hash_strings(unescaped(pc.utf8_trim_whitespace(column))) for column in (theirs["id"], ids)]
    their_keys, our_keys = (key + occurrence(key).astype(np.uint64) for key in keys)
    found = pc.index_in(pa.array(our_keys), pa.array(their_keys))
    if found.null_count == len(ids):
        raise GeovwError(f"{path}: none of its ids, such as {theirs['id'][0]}, is the corpus's, such as {ids[0]}.")
    return degrees_of(theirs.take(found))
