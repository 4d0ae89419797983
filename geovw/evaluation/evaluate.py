"""Scoring a model, and another system beside it, against gold points."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.documents import SCHEMA, SPLITS
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError, did_you_mean
from geovw.evaluation import metrics
from geovw.evaluation.graph import with_graph_from
from geovw.evaluation.labelled import Labelled, as_paths, gold_of, held_out
from geovw.evaluation.rivals import Rival
from geovw.evaluation.scoring import beside_gold, score
from geovw.evidence.sites import Within
from geovw.geo.sphere import NEAR_KM, degrees_of
from geovw.model.model import Model, load

ANSWER_GROUPS = ("answer_place", "answer_country", "answer_admin1")
PERIODS = {"year": "%Y", "month": "%Y-%m"}
# A mean error that is surely below this share of dev's is more than a change of sample explains.
_FAR_BETTER = 0.75


def evaluate(
    model: Model | str | os.PathLike[str],
    corpus: Any,
    *,
    split: str | None = None,
    by: str | None = None,
    predictions: str | os.PathLike[str] | None = None,
    within: Within | None = None,
    together: bool = False,
    near_km: float = NEAR_KM,
    **settings: Any,
) -> dict[str, Any]:
    """Score a model on files or a table with `text`, `lat` and `lon`, and return the dict of `geovw evaluate --json`.

    Rows that the model learned from are never scored, unless `split` is `train`. The options are the command's, and
    further keywords are corpus settings.
    """
    opened, rival = model if isinstance(model, Model) else load(model), Path(predictions) if predictions else None
    with as_paths(corpus) as paths:
        scores, _ = score_files(
            opened, paths, settings, split=split, by=by, rival=rival, within=within, together=together, near_km=near_km
        )
    return scores


def score_files(
    model: Model,
    paths: Sequence[Path],
    settings: dict[str, Any],
    *,
    split: str | None,
    by: str | None,
    rival: Path | None,
    within: Within | None,
    together: bool,
    near_km: float,
    graph: Sequence[Path] = (),
) -> tuple[dict[str, Any], list[str]]:
    """The figures, and notes on what was set aside or could not be checked."""
    if split not in (None, "all", *SPLITS):
        raise GeovwError(f"There is no split {split!r}. {did_you_mean(str(split), ['all', *SPLITS])}")
    fields = [] if by is None or by in {*SCHEMA.names, *PERIODS, *ANSWER_GROUPS} else [by]
    labelled = held_out(model, paths, settings, fields, split, "test")
    _check_not_calibrated_on(model, labelled)
    other = Rival(rival, labelled.settings.max_bad_share) if rival else None
    is_own_graph = bool(graph) and {path.resolve() for path in graph} <= {path.resolve() for path in paths}
    model = with_graph_from(model, graph, labelled.settings if is_own_graph else CorpusSettings(), labelled.rows)

    centre, parts = np.array(model.manifest["centre"]), []
    area = model.area_of(map(model.columns_of, labelled), within=within) if together else None
    for batch in labelled:
        answers, _ = model.answer(model.columns_of(batch), within=within, area=area, near_km=near_km)
        part = beside_gold(answers, gold_of(batch), centre)
        parts.append(part.append_column("group", _groups(by, batch, part)) if by else part)
    rows = pa.concat_tables(parts)
    error_km = rows["error_km"].to_numpy()
    ranked_by, coverage = metrics.by_coverage(
        error_km, rows["confidence"].to_numpy(), rows["radius_km"].to_numpy(), near_km
    )
    scores = score(rows, labelled.tally.n_dropped) | metrics.figures(error_km, near_km)
    scores |= {"split": labelled.split, "near_km": near_km, "intervals": metrics.intervals(error_km, near_km)}
    scores |= {"ranked_by": ranked_by, "coverage": coverage}
    notes = labelled.tally.lines() + _doubts(model, labelled, scores)
    if by:
        scores["groups"] = metrics.by_group(error_km, rows["group"].fill_null("").to_numpy(), near_km)
    if other:
        their_km, counts = other.errors_km(rows["id"], degrees_of(labelled.rows), centre)
        scores["other"] = metrics.figures(their_km, near_km) | counts
        scores["other"]["intervals"] = metrics.intervals(their_km, near_km)
        scores["other"]["model_minus_other"] = metrics.paired_test(error_km, their_km, near_km)
        notes += other.tally.lines()
    return scores, notes


def _groups(by: str, batch: pa.Table, answers: pa.Table) -> pa.ChunkedArray:
    if by in PERIODS:
        return pc.strftime(batch["date"], PERIODS[by])
    return (batch[by] if by in batch.column_names else answers[by.removeprefix("answer_")]).cast(pa.string())


def _check_not_calibrated_on(model: Model, labelled: Labelled) -> None:
    """The rows of a calibration may be scored only by asking for their split."""
    fitted = model.manifest.get("calibrated_on")
    if fitted and fitted["digest"] == labelled.files_digest and "all" in (fitted["split"], labelled.split):
        raise GeovwError(
            f"{labelled.name}: the model was calibrated on these rows, which would flatter it. Use a file that it has "
            f"not seen. Cross-fitted, they gave {metrics.in_words(model.metrics['dev'])}."
        )


def _doubts(model: Model, labelled: Labelled, scores: dict[str, Any]) -> list[str]:
    """A model that cannot recognise single rows can still tell when they are easier than its own dev rows were."""
    record, own = model.manifest.get("corpus"), model.metrics
    has_corpus, knows_rows = model.manifest.get("n_train"), record and record["has_row_keys"]
    if not has_corpus or not own["dev"] or knows_rows or labelled.is_verified or labelled.split == "train":
        return []
    # All that a model of format 1 knows of its corpus is the size of each split.
    sizes = {split: own[split]["n"] for split in ("dev", "test") if own[split]}
    is_its_size = not record and labelled.n_in_files == model.manifest["n_train"] + sum(sizes.values())
    if is_its_size and scores["n"] != sizes.get(labelled.split) and scores["mean_km"] < own["dev"]["mean_km"]:
        raise GeovwError(
            f"{labelled.name}: it has as many rows as the model's corpus, and scores better than dev did, so the model "
            "seems to have learned from these. Use a file that it has not seen, or train it again with this version."
        )
    if scores["intervals"]["mean_km"][1] < own["dev"]["mean_km"] * _FAR_BETTER:
        return [
            f"These rows score far better than the model's dev rows, whose mean error is {own['dev']['mean_km']:,.1f} "
            "km. This model cannot tell whether it learned from them or their authors. If it did, the figures flatter."
        ]
    return []
