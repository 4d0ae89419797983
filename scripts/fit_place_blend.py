"""Refit the blend that chooses a text's point among the places that it names. Run it after `fit_toponyms.py`.

    pip install -e ".[fit]" && python scripts/fit_place_blend.py CORPORA [--hold-out]

CORPORA has `kinds/*.parquet` (text, lat, lon, split) and `toponyms/*.parquet` (text, mentions, split). Only `train`
rows are read. `--hold-out` saves nothing, and scores each corpus by a blend that was fitted on the others.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from toponym_fitting.examples import Example, read_examples
from toponym_fitting.written import Writer

import geovw
from geovw.blend.choose import ChoiceConstants, arc_km, choose, tabulate
from geovw.blend.combiner import save_blend
from geovw.blend.fit import Examples, fit_blend
from geovw.blend.mixture import Blend, component_density, masses
from geovw.blend.scales import scales_for
from geovw.evidence.places.named import SHIPPED_BLEND
from geovw.evidence.places.slots import NAME_COLUMNS
from geovw.geo.gazetteer import load_gazetteer
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM, to_vectors
from geovw.model.locator import Locator, in_batches, joined
from geovw.toponyms.index import Index

# Each corpus is drawn to this many rows, so that none decides alone.
ROWS_A_CORPUS = 4000
# The density of "anywhere else": the mixture's units, over about the part of the Earth where texts are from.
ELSEWHERE_DENSITY = np.pi / 1e8
SAME_PLACE_KM, SCALE_SHARPNESS, SHORT_CHARACTERS, WRITTEN_SEED = 30, 1.0, 300, 1
START = {"log_odds": 0.4, "log_share": 0.6, "finer_inside": -2.0, "coarser_around": 1.0, "log_radius": -0.2}


class Rows(NamedTuple):
    evidence: np.ndarray
    preference: np.ndarray
    xyz_km: np.ndarray


class Corpus(NamedTuple):
    evidence: np.ndarray
    preference: np.ndarray
    xyz_km: np.ndarray
    squared_km: np.ndarray
    density: np.ndarray


def with_points(folder: Path) -> dict[str, pd.DataFrame]:
    return {path.stem: pd.read_parquet(path).query("split == 'train'") for path in sorted(folder.glob("kinds/*"))}


def with_names(folder: Path, index: Index) -> dict[str, pd.DataFrame]:
    """Sentences that name one place, which is their point, and those that name none, which may be anywhere.

    The written ones are drawn afresh, so the scorer of names has not seen them.
    """
    annotated = sentences(each for each in read_examples(folder) if each.names is not None)
    written = sentences(Writer(load_gazetteer(), index, np.random.default_rng(WRITTEN_SEED)).sentences())
    placeless = pd.concat([rows[rows.lat.isna()] for rows in (annotated, written)])
    return {"annotated sentences": annotated.dropna(), "written sentences": written.dropna(), "no place": placeless}


def sentences(examples: Iterable[Example]) -> pd.DataFrame:
    rows = []
    for example in examples:
        first = 0
        for sentence in example.text.split(". ") if len(example.text) > SHORT_CHARACTERS else [example.text]:
            named = [name for name in example.names or [] if first <= name.start < first + len(sentence)]
            first += len(sentence) + len(". ")
            if not named:
                rows.append((sentence, np.nan, np.nan))
            elif len(named) == 1 and not np.isnan(named[0].lat):
                rows.append((sentence, named[0].lat, named[0].lon))
    return pd.DataFrame(rows, columns=["text", "lat", "lon"])


def described(locator: Locator, corpus: pd.DataFrame, *, of_names: bool) -> Corpus:
    places = locator.evidence["places"]

    def describe(texts: list[list[str]]) -> Rows:
        proposal = locator.propose(texts)[1]["places"]
        xyz_km = locator.sites.xyz_km[proposal.site] + (0 if proposal.offset_km is None else proposal.offset_km)
        slots = proposal.notes.slots
        return Rows(slots.columns, places.preference(slots), xyz_km.transpose(0, 2, 1).copy())

    rows = in_batches(describe, [corpus.text.tolist()], None)
    gold_km = EARTH_RADIUS_KM * to_vectors(corpus[["lat", "lon"]].to_numpy())
    squared_km = np.nan_to_num(np.square(rows.xyz_km - gold_km[:, :, None]).sum(axis=1), nan=np.inf)
    density = np.full(rows.preference.shape, ELSEWHERE_DENSITY, np.float32)
    # A name's own point tells which place is meant. The text's subject may be anywhere in it, so its size is the scale.
    right = (squared_km[:, None] < SAME_PLACE_KM**2) * np.exp(SCALE_SHARPNESS * rows.preference[:, :, :-1])
    right /= SAME_PLACE_KM**2
    density[:, :, :-1] = right if of_names else component_density(squared_km, scales_for())
    return Corpus(*rows, squared_km, density)


def fitted(corpora: list[Corpus]) -> Blend:
    random, drawn, folds = np.random.default_rng(0), [], []
    for corpus in corpora:
        rows = np.resize(random.permutation(len(corpus.evidence)), ROWS_A_CORPUS)
        drawn.append(Corpus(*(array[rows] for array in corpus)))
        folds.append(rows % 2)
    evidence, preference, _, _, density = joined(drawn)
    start = Blend.fixed([START.get(name, 0.0) for name in NAME_COLUMNS])
    return fit_blend(start, Examples(evidence, preference, density), np.concatenate(folds), threads=2)[0]


def figures(blend: Blend, corpus: Corpus) -> dict[str, float]:
    mass = masses(blend, corpus.evidence, corpus.preference)[:, :, :-1].copy()
    tables = tabulate(scales_for(), "balanced", NEAR_KM, ChoiceConstants())
    choice = choose(tables, corpus.xyz_km, mass, np.full(len(mass), -1), 1)
    named = choice.slots.ravel() >= 0
    error_km = np.where(named, arc_km(np.take_along_axis(corpus.squared_km, choice.slots, axis=1)).ravel(), np.inf)
    right, confidence = error_km <= NEAR_KM, choice.near.ravel()
    among = (arc_km(corpus.squared_km) <= NEAR_KM) & np.isfinite(corpus.preference[:, 0, :-1])
    shares = {
        "acc161": right,
        "confidence": confidence,
        "sure": confidence >= 0.9,
        "sure_right": right[confidence >= 0.9],
    }
    shares |= {"in_radius": (error_km <= choice.radius_km)[named], "among_candidates": among.any(axis=1)}
    return {name: round(100 * float(np.mean(values)), 1) if len(values) else np.nan for name, values in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--hold-out", action="store_true")
    arguments = parser.parse_args()
    locator = geovw.load("world").locator
    corpora = {name: described(locator, rows, of_names=False) for name, rows in with_points(arguments.corpora).items()}
    for name, rows in with_names(arguments.corpora, locator.evidence["places"].resolver.index).items():
        corpora[name] = described(locator, rows, of_names=True)
    blend = fitted(list(corpora.values()))
    for name, corpus in corpora.items():
        others = [other for other in corpora.values() if other is not corpus]
        print(name, figures(fitted(others) if arguments.hold_out else blend, corpus), flush=True)
    if not arguments.hold_out:
        save_blend(SHIPPED_BLEND, "blend", blend, NAME_COLUMNS)


if __name__ == "__main__":
    main()
