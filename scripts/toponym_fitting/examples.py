"""Texts to learn from: those whose names people annotated, and those that only have a point."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

# No corpus gives more texts than this, and this share of them comes again in another letter case.
MAX_TEXTS, RECASED_SHARE = 4000, 0.4
CASINGS = [str.lower] * 4 + [str.upper, str.title]
# The corpora that are written here.
SENTENCES, STORIES, SALADS = WRITTEN = "written sentences", "written stories", "written salads"


class Gold(NamedTuple):
    """A name in a text. The point is NaN if it was not placed, and the id 0 if it has none."""

    start: int
    end: int
    lat: float
    lon: float
    geonameid: int = 0


class Example(NamedTuple):
    corpus: str
    text: str
    names: list[Gold] | None
    """None if the text has only the point."""
    lat: float = np.nan
    lon: float = np.nan
    is_copy: bool = False
    spans_given: bool = False


def read_examples(folder: Path) -> Iterator[Example]:
    """The `train` rows of `toponyms/*.parquet` and `kinds/*.parquet`."""
    for path in sorted([*folder.glob("toponyms/*.parquet"), *folder.glob("kinds/*.parquet")]):
        rows = pd.read_parquet(path, filters=[("split", "==", "train")])
        for row in rows.sample(min(len(rows), MAX_TEXTS), random_state=0).itertuples():
            if "mentions" in rows:
                yield Example(path.stem, row.text, list(map(_gold, row.mentions)))
            else:
                yield Example(path.stem, row.text, None, row.lat, row.lon)


def _gold(mention: dict) -> Gold:
    lat, lon, geonameid = np.array([mention["lat"], mention["lon"], mention["geonameid"]], float)
    return Gold(mention["start"], mention["end"], lat, lon, int(np.nan_to_num(geonameid)))


def with_spans_given(examples: list[Example]) -> Iterator[Example]:
    return (example._replace(spans_given=True) for example in examples if example.names and example.corpus != SALADS)


def recased(examples: list[Example], random: np.random.Generator) -> Iterator[Example]:
    for example in examples:
        if random.random() < RECASED_SHARE:
            text = CASINGS[random.integers(len(CASINGS))](example.text)
            if len(text) == len(example.text) and text != example.text:
                yield example._replace(text=text, is_copy=True)
