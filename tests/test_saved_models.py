"""Models saved by a release must open in every later one, and give the same answers.

`python -m tests.test_saved_models` saves those of a new format version. Never remake one that was released.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

import geovw
from geovw.store import FORMAT_VERSION
from tests.world import TOWNS, documents, run_here

SAVED = Path(__file__).parent / "models"
PRESETS = ("full", "nb")
COUNTRIES = ["NO", "AR", "JP", "KE", "US", "PT", "DE", "AU", "FJ", "CA", "IN", "PE"]
TEXTS = [*documents(24, seed=7).text, "FJORD tángo", "#sushi @mate 東京 in Kyoto", "unheard of", ""]


@pytest.mark.parametrize("folder", sorted(SAVED.glob("*/*/")), ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_saved_model_gives_its_saved_answers(folder):
    expected = pd.read_csv(folder.with_suffix(".csv"), dtype={"admin1": str}, keep_default_na=False, na_values=[""])
    answers = geovw.load(folder).predict(expected.pop("text").tolist(), top=2)
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, rtol=1e-3, atol=1e-3)


def test_the_current_format_has_saved_models():
    assert {folder.name for folder in SAVED.glob(f"format-{FORMAT_VERSION}/*/")} == set(PRESETS)


def save(scratch):
    documents(700).to_csv(scratch / "world.csv", index=False)
    rows = [
        [number, name, name, "", lat, lon, "P", "PPL", country, "", "01", *[""] * 3, 100_000, *[""] * 4]
        for number, ((name, (lat, lon, _)), country) in enumerate(zip(TOWNS.items(), COUNTRIES, strict=True))
    ]
    pd.DataFrame(rows).to_csv(scratch / "towns.txt", sep="\t", header=False, index=False)
    for preset in PRESETS:
        result = run_here(scratch, scratch / "world.csv", preset, geonames=str(scratch / "towns.txt"))
        folder = shutil.copytree(result / "model", SAVED / f"format-{FORMAT_VERSION}" / preset)
        geovw.load(folder).predict(TEXTS, top=2).assign(text=TEXTS).to_csv(folder.with_suffix(".csv"), index=False)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        save(Path(name))
