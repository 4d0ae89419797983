"""Score models on kinds of text that they were not trained on, beside spaCy, and print a Markdown table.

    python benchmarks/kinds.py FILE... [--models world MODEL...]

Each file has `text`, `lat`, `lon` and `split`, and its test rows are scored. The peer needs `pip install ".[peers]"`
and spaCy's `en_core_web_sm`. It answers with the most populous namesake, in geovw's gazetteer, of the first name found.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from studies import print_row

import geovw
from geovw.geo.gazetteer import load_gazetteer
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM, distance_km

PLACE_LABELS = {"GPE", "LOC", "FAC"}
SURE = 0.9


def largest_namesakes() -> pd.DataFrame:
    """The most populous place of each case-folded name."""
    places, names = (table.to_pandas() for table in load_gazetteer())
    named = names.assign(key=names["name"].str.casefold()).join(places[["lat", "lon", "population"]], on="place")
    return named.sort_values("population", ascending=False).drop_duplicates("key").set_index("key")


def spacy_with_largest_namesake() -> Callable[[list[str]], pd.DataFrame]:
    import spacy

    nlp, largest = spacy.load("en_core_web_sm", enable=["ner"]), largest_namesakes()

    def locate(texts: list[str]) -> pd.DataFrame:
        found = (
            [span.text.casefold() for span in text.ents if span.label_ in PLACE_LABELS] for text in nlp.pipe(texts)
        )
        return largest.reindex([next((key for key in keys if key in largest.index), None) for keys in found])

    return locate


def cell(answers: pd.DataFrame, rows: pd.DataFrame) -> str:
    """acc@161; and where there is one, the mean confidence and the accuracy of the sure answers."""
    points = answers[["lat", "lon"]].to_numpy()
    error_km = distance_km(np.nan_to_num(points), rows[["lat", "lon"]].to_numpy())
    near = np.where(np.isnan(points).any(axis=1), np.pi * EARTH_RADIUS_KM, error_km) <= NEAR_KM
    if "confidence" not in answers:
        return f"{100 * near.mean():.1f}"
    sure = answers.confidence.to_numpy() >= SURE
    return f"{100 * near.mean():.1f} ({100 * answers.confidence.mean():.0f}, {100 * near[sure].mean():.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--models", nargs="+", default=["world"])
    options = parser.parse_args()
    warnings.simplefilter("ignore", geovw.UnfamiliarTextWarning)
    corpora = {path.stem: pd.read_parquet(path).query("split == 'test'") for path in options.files}
    systems = {"spaCy, most populous": spacy_with_largest_namesake()}
    for model in map(geovw.load, options.models):
        systems |= {
            f"`{model.name}`": model.predict,
            f"`{model.name} --together`": partial(model.predict, together=True),
        }
    print_row("system", *corpora, "texts/s", heading=True)
    for name, locate in systems.items():
        locate(["Compiled before the clock starts, 5 km south of Oslo."])
        started = time.perf_counter()
        answers = [locate(rows.text.tolist()) for rows in corpora.values()]
        rate = sum(map(len, answers)) / (time.perf_counter() - started)
        print_row(name, *map(cell, answers, corpora.values()), f"{rate:,.0f}")


if __name__ == "__main__":
    main()
