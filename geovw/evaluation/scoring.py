"""The one way in which answers are held against gold points."""

from typing import Any

import numpy as np
import pyarrow as pa

from geovw.evaluation import metrics
from geovw.geo.sphere import degrees_of
from geovw.model.outputs import as_arrays


def beside_gold(answers: dict[str, Any], documents: pa.Table, centre: np.ndarray) -> pa.Table:
    """The documents' `id`, `split` and `date`, a model's answers, and the gold columns as `gold_NAME`.

    Last come `error_km`, and `centre_error_km`, which answering with the corpus's `centre` would have.
    """
    columns = {name: documents[name] for name in ("id", "split", "date")} | as_arrays(answers)
    columns |= {f"gold_{name}": documents[name] for name in ("lat", "lon", "city") if name in documents.column_names}
    gold, answered = degrees_of(documents), np.column_stack([answers["lat"], answers["lon"]])
    columns["error_km"] = metrics.errors_km(answered, gold, centre)
    columns["centre_error_km"] = metrics.errors_km(np.full_like(gold, np.nan), gold, centre)
    return pa.table(columns)


def score(predictions: pa.Table, n_dropped: int) -> dict[str, Any]:
    """The figures of a table from `beside_gold`."""
    error_km = predictions["error_km"].to_numpy()
    gold = np.column_stack([predictions["gold_lat"].to_numpy(), predictions["gold_lon"].to_numpy()])
    scores = metrics.figures(error_km) | {
        "n_dropped": n_dropped,
        "n_unanswered": predictions["lat"].null_count,
        "acc_within_km": metrics.by_distance(error_km, gold),
        "mean_confidence": metrics.percentage(np.nan_to_num(predictions["confidence"].to_numpy())),
        "within_radius": metrics.percentage(error_km <= predictions["radius_km"].to_numpy()),
        "centre": metrics.figures(predictions["centre_error_km"].to_numpy()),
    }
    if {"city", "gold_city"} <= set(predictions.column_names):
        is_right = predictions["city"].fill_null("").to_numpy() == predictions["gold_city"].to_numpy()
        scores["city_accuracy"] = metrics.percentage(is_right)
    return scores
