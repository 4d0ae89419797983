"""One corpus's part of the report: which tables and figures it gets, and from which runs."""

from itertools import chain
from pathlib import Path

import numpy as np

from geovw.geo.sphere import NEAR_KM
from geovw.maps.pages import shortened
from geovw.pipeline.study import CorpusEntry
from geovw.report import charts, scores, words
from geovw.report.cell_map import cell_map, explanation
from geovw.report.drawing import Picture, picture, styled
from geovw.report.error_map import error_map
from geovw.report.findings import margin, presets_table
from geovw.report.geojson import as_geojson
from geovw.report.internals import grid_of
from geovw.report.page import Chapter
from geovw.report.runs import Run, Sweep
from geovw.report.table import Table, as_text, printable

QUOTED_CHARACTERS = 160


def write_chapter(name: str, entry: CorpusEntry, sweep: Sweep, folder: Path) -> Chapter:
    """Also writes each table, figure and chosen grid into `folder`."""
    job = sweep.runs[0].job
    sizes = "{:,} training, {:,} dev and {:,} test documents".format(*map(len, map(job.rows, ("train", "dev", "test"))))
    tally = job.corpus.tally
    # The places of the rows set aside can name people, so only the terminal gets them.
    reasons = "; ".join(f"{aside.count:,} ({reason})" for reason, aside in tally.set_aside.items())
    notes = [f"{sizes}. Set aside: {reasons or 'none'}."]
    set_aside = "".join(f"{printable(line)}\n" for line in tally.lines() or ["No rows were set aside."])
    if not sweep.runs[0].metrics["dev"]:
        notes.append("Without dev documents, no configuration can be chosen. Use a larger corpus.")
        return Chapter(name, notes, {}, f"{name}: {sizes}. {notes[-1]}\n{set_aside}")
    if job.has_users and not entry.map_text:
        notes.append("The documents have authors, so none is quoted or mapped. Set map_text to map a text of your own.")

    compared = scores.systems(sweep, entry.predictions)
    results = scores.comparison_table(sweep, compared)
    notes.append(margin(results, sweep.select_by))
    with styled():
        drafts: dict[str, list[Table | Picture | None]] = {
            "Results": [results, presets_table(sweep), scores.oracle_table(sweep)],
            "Errors": [charts.error_chart(sweep, compared), error_map(sweep.best(sweep.chosen), sweep.split)],
            "Choosing on dev": [scores.sweep_table(sweep), *(charts.sweep_chart(sweep, key) for key in ("size", "sf"))],
            "Cost and settings": [scores.cost_table(sweep), scores.settings_table(sweep)],
            "One document's cells": [*_cell_maps(sweep, entry.map_text)],
            "Words": _word_tables(sweep),
        }
    sections = {title: [part for part in parts if part] for title, parts in drafts.items() if any(parts)}

    (folder / "grids").mkdir(parents=True)
    for run in sweep.chosen:
        (folder / "grids" / f"{run.method}-{run.settings.grid}.geojson").write_bytes(as_geojson(grid_of(run.model)))
    for part in chain.from_iterable(sections.values()):
        part.write(folder)
    heading = f"{name}: {sizes}. Chosen by {sweep.select_by} on dev, scored on {sweep.split}."
    return Chapter(name, notes, sections, f"{heading}\n\n{as_text(results, without=('Evidence',))}\n{set_aside}")


def _word_tables(sweep: Sweep) -> list[Table | Picture | None]:
    weighted = sweep.example(
        lambda run: run.settings.method == "lr" and run.metrics["n_first_level_cells"] > 1,
        preferred=lambda run: not run.settings.evidence,
    )
    counted = sweep.example(lambda run: run.settings.method in ("nb", "kl"), preferred=lambda run: run.settings.cutoff)
    return [words.weight_table(weighted) if weighted else None, words.gain_table(counted) if counted else None]


def _cell_maps(sweep: Sweep, text: str | None) -> list[Picture]:
    """The same document under a flat model and under a hierarchy."""
    flat = sweep.example(lambda run: run.metrics["n_levels"] == 1, preferred=lambda run: run.settings.method != "lr")
    deep = sweep.example(lambda run: run.metrics["n_levels"] > 1, preferred=lambda run: not run.settings.evidence)
    runs = {name: run for name, run in (("ranks-flat", flat), ("ranks-hierarchy", deep)) if run}
    guide = deep or sweep.best(runs.values())
    row = None if text or guide.job.has_users else _typical_row(guide, sweep.split)
    pictures = []
    for name, run in runs.items():
        if text:
            document, truth, kind = [text, *[""] * len(run.model.fields)], None, "text"
        elif row is not None:
            document, truth, kind = _document(run, row), run.job.degrees(np.array([row]))[0], f"{sweep.split} document"
        else:
            break
        quoted = shortened(" ".join(document[0].split()), QUOTED_CHARACTERS)
        caption = f"The ranks of cells under {run.label} ({run.parameters}) for the {kind} “{quoted}”. "
        if not text:
            caption += f"It was picked as one that {guide.label} places well. "
        pictures.append(picture(name, caption + explanation(run.model), cell_map(run.model, document, truth)))
    return pictures


def _typical_row(run: Run, split: str) -> int | None:
    """The document with the median error among those placed within 161 km, whose truth is thus apt to be in view."""
    predictions = run.predictions(split)
    answered = predictions.filter(predictions["lat"].is_valid()).sort_by("error_km")
    n_near = int((answered["error_km"].to_numpy() <= NEAR_KM).sum())
    return answered["row"][n_near // 2].as_py() if len(answered) else None


def _document(run: Run, row: int) -> list[str]:
    corpus = run.job.corpus
    part = next(part for part in range(corpus.n_parts) if row < corpus.part_rows(part).stop)
    columns = corpus.read_part(part, ["text", *run.model.fields]).columns
    return [column[row - corpus.part_rows(part).start].as_py() for column in columns]
