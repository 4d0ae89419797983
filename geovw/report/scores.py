"""The tables that compare models: the dev sweep, the final results, the oracles, settings and cost."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from geovw.evaluation import metrics
from geovw.evaluation.rivals import Rival
from geovw.geo.sphere import distance_km, nearest
from geovw.report.runs import FIGURE_NAMES, Run, Sweep, badness, grouped_by
from geovw.report.table import Cell, Table

_HEADINGS = {"acc161": "Acc@161", "mean_km": "Mean km", "median_km": "Median km"}
_NAMING = ["Method", "Grid", "Parameters"]
_NOTATION = "BK is the bucket size, SF the subdivision factor, D the depth, BM the beam and CU the share of words kept."
_LEAST_P = round(2 / (metrics.N_RESAMPLES + 1), 4)
_NOTHING = Cell("–")


class System(NamedTuple):
    """A row of the final comparison."""

    method: str
    error_km: np.ndarray
    run: Run | None = None
    remark: str = ""


def systems(sweep: Sweep, answer_files: dict[str, str]) -> list[System]:
    """The trivial baseline, the chosen runs, and other systems."""
    first = sweep.chosen[0]
    held_out, centre = first.predictions(sweep.split), np.array(first.model.manifest["centre"])
    gold = first.job.degrees(held_out["row"].to_numpy())
    rows = [System("centre", metrics.errors_km(np.full_like(gold, np.nan), gold, centre), remark="one answer for all")]
    rows += [System(run.method, run.predictions(sweep.split)["error_km"].to_numpy(), run) for run in sweep.chosen]
    for name, file in answer_files.items():
        # The file was checked against the corpus's `max_bad_share` before any job ran.
        error_km, counts = Rival(Path(file).expanduser(), max_bad_share=1).errors_km(held_out["id"], gold, centre)
        unusable = f", {counts['n_dropped']:,} unusable rows" if counts["n_dropped"] else ""
        rows.append(System(name, error_km, remark=f"from a file, {counts['n_unanswered']:,} unanswered{unusable}"))
    return rows


def oracle(run: Run, split: str) -> dict[str, Any]:
    """The figures of always answering with the leaf centroid nearest to the truth."""
    (tree, layout), gold = run.job.grid, run.job.degrees(run.job.rows(split))
    centroids = layout.centroid[tree.leaves]
    return metrics.figures(distance_km(centroids[nearest(gold, centroids)], gold))


def _ceiling(run: Run | None, split: str) -> float | None:
    """A model that answers with other points than centroids is not bound by its grid."""
    return oracle(run, split)["acc161"] if run and run.settings.combine == "cell" else None


def _naming(run: Run) -> dict[str, str]:
    return {"method": run.method, "grid": run.grid, "parameters": run.parameters}


def _figures(scores: dict[str, Any]) -> dict[str, float]:
    return {name: scores[name] for name in metrics.FIGURES}


def _texts(record: dict[str, Any], *names: str) -> list[Cell]:
    return [Cell(record[name]) for name in names]


def _number(value: float | None, decimals: int = 1) -> Cell:
    return _NOTHING if value is None else Cell(f"{value:,.{decimals}f}")


def _figure_cells(record: dict[str, Any], rivals: list[dict[str, Any]]) -> list[Cell]:
    """In bold where the record is the best of its rivals, and with its intervals if it has any."""
    cells = []
    for name in _HEADINGS:
        decimals = 0 if name != "acc161" and record[name] >= 100 else 1
        bounds = [record[key] for key in (f"{name}_low", f"{name}_high") if key in record]
        aside = "({})".format("–".join(_number(bound, decimals).text for bound in bounds)) if bounds else ""
        is_best = len(rivals) > 1 and badness(record, name) == min(badness(rival, name) for rival in rivals)
        cells.append(Cell(_number(record[name], decimals).text, is_best, aside))
    return cells


def comparison_table(sweep: Sweep, compared: list[System]) -> Table:
    figure, split = sweep.select_by, sweep.split
    best = min(compared, key=lambda system: badness(metrics.figures(system.error_km), figure))
    records = []
    for system in compared:
        run, scores = system.run, metrics.figures(system.error_km)
        record: dict[str, Any] = {"method": system.method, "grid": "", "parameters": system.remark, "evidence": ""}
        record |= _naming(run) | {"evidence": run.evidence} if run else {}
        for name, (low, high) in metrics.intervals(system.error_km).items():
            record |= {name: scores[name], f"{name}_low": low, f"{name}_high": high}
        test = {} if system is best else metrics.paired_test(system.error_km, best.error_km)[figure]
        record |= {"minus_best": test.get("difference"), "p": test.get("p"), "oracle_acc161": _ceiling(run, split)}
        records.append(record | {"split": split, "n": scores["n"], "folder": str(run.folder) if run else ""})

    def row(record: dict[str, Any]) -> list[Cell]:
        p = Cell("best" if record["p"] is None else f"{'≤' if record['p'] <= _LEAST_P else ''}{record['p']:.3f}")
        names = _texts(record, "method", "grid", "parameters", "evidence")
        return [*names, *_figure_cells(record, records), p, _number(record["oracle_acc161"])]

    n_own = 1 + len(sweep.chosen)
    groups = [list(map(row, group)) for group in (records[:1], records[1:n_own], records[n_own:]) if group]
    caption = (
        f"Results on the {len(best.error_km):,} {split} documents, for the configuration of each method and grid that "
        f"had the best {FIGURE_NAMES[figure].split(' (')[0]} on dev. "
        + ("The corpus has no test split, so these figures are optimistic. " if split == "dev" else "")
        + "Acc@161 is the percentage of answers within 161 km. Brackets hold 95% bootstrap intervals, and p is from a "
        f"two-sided paired bootstrap against the best row on that same figure ({metrics.N_RESAMPLES:,} "
        "resamples, uncorrected for multiple comparisons). Oracle is the highest acc@161 that the grid's centroids "
        f"allow. Unanswered documents are scored at the corpus's centre. {_NOTATION}"
    )
    return Table("results", caption, [*_NAMING, "Evidence", *_HEADINGS.values(), "p", "Oracle"], 4, groups, records)


def sweep_table(sweep: Sweep) -> Table:
    records, groups = [], []
    for runs in sweep.groups.values():
        own: list[dict[str, Any]] = [
            _naming(run)
            | {"chosen": run in sweep.chosen}
            | {name: run.metrics[name] for name in ("n_first_level_cells", "n_cells")}
            | _figures(run.metrics["dev"])
            | {"oracle_acc161": _ceiling(run, "dev"), **run.cost, "folder": str(run.folder)}
            for run in runs
        ]
        records += own
        groups.append([_sweep_row(record, own) for record in own])
    caption = (
        f"Every configuration on the {sweep.runs[0].metrics['dev']['n']:,} dev documents. Classes are the non-empty "
        "cells of the first level, and leaves those of the last. Where a method and grid has several configurations, "
        "its best figures and the parameters chosen are in bold."
    )
    return Table("sweep", caption, [*_NAMING, "Classes", "Leaves", *_HEADINGS.values(), "Oracle"], 3, groups, records)


def _sweep_row(record: dict[str, Any], rivals: list[dict[str, Any]]) -> list[Cell]:
    names = [*_texts(record, "method", "grid"), Cell(record["parameters"], record["chosen"] and len(rivals) > 1)]
    counts = [_number(record[name], 0) for name in ("n_first_level_cells", "n_cells")]
    return [*names, *counts, *_figure_cells(record, rivals), _number(record["oracle_acc161"])]


def oracle_table(sweep: Sweep) -> Table:
    records: list[dict[str, Any]] = [
        {"grid": runs[0].grid, "cells": runs[0].cells, "used_by": ", ".join(run.method for run in runs)}
        | {"n_cells": runs[0].metrics["n_cells"]}
        | _figures(oracle(runs[0], sweep.split))
        for runs in grouped_by(sweep.chosen, lambda run: run.job.folder("grid")).values()
    ]
    rows = [
        [*_texts(record, "grid", "cells", "used_by"), _number(record["n_cells"], 0), *_figure_cells(record, [])]
        for record in records
    ]
    caption = (
        f"The oracle of each chosen grid on {sweep.split}: it answers with the leaf centroid nearest to the truth. No "
        "choice among those cells can do better, though a model that refines its answer beyond them can."
    )
    return Table("oracles", caption, ["Grid", "Cells", "Used by", "Leaves", *_HEADINGS.values()], 3, [rows], records)


def settings_table(sweep: Sweep) -> Table:
    records = [
        {"method": run.method, "grid": run.grid, "preset": run.configuration.preset}
        | {"changes": run.changes or "none", "folder": str(run.folder)}
        for run in sweep.chosen
    ]
    rows = [_texts(record, *record) for record in records]
    caption = "How each chosen model differs from its preset, beyond its parameters, and where its files are."
    return Table("settings", caption, ["Method", "Grid", "Preset", "Changes", "Folder"], 5, [rows], records)


def cost_table(sweep: Sweep) -> Table:
    records: list[dict[str, Any]] = [_naming(run) | _figures(run.metrics["dev"]) | run.cost for run in sweep.chosen]
    rows = []
    for record in records:
        cost = [_number(record["seconds"]), _number(record["peak_mb"], 0)]
        rows.append([*_texts(record, "method", "grid", "parameters"), *_figure_cells(record, records), *cost])
    caption = (
        "Accuracy on dev beside cost. Run time adds up every job from reading the corpus to scoring it, shared ones "
        "included, as if they ran one after another; on a machine's first run that includes compiling. Memory is the "
        "peak of the largest job."
    )
    return Table("cost", caption, [*_NAMING, *_HEADINGS.values(), "Run time s", "Memory MB"], 3, [rows], records)
