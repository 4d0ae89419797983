"""Models saved by a release must open in every later one, and give the same points and confidences.

`python -m tests.test_saved_models` saves those that the current format lacks. Never remake one that was released.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

import geovw
from tests.world import TOWNS, documents, run_here

SAVED = Path(__file__).parent / "models"
RECIPES = {
    "full": ("full", {}),
    "nb": ("nb", {}),
    "hierlr": ("hierlr", {"grid": "kd"}),
    "fields": ("full", {"fields": ["home"], "aim": "median"}),
    "graph": ("full", {"evidence": ["neighbours", "places", "graph"]}),
    "cascade": ("csiro", {"fields": ["home"]}),
    "vote": ("csiro", {"combine": "vote"}),
}
COUNTRIES = ["NO", "AR", "JP", "KE", "US", "PT", "DE", "AU", "FJ", "CA", "IN", "PE"]
ODD_TEXTS = ["FJORD tángo", "#sushi @mate 東京 in Kyoto", "unheard of", ""]


def posts(n, seed):
    """Some have their town in a field, and some mention an account of its town."""
    rows = documents(n, seed)
    towns = [list(TOWNS)[number % len(TOWNS)] for number in range(n)]
    rows["user"] = [f"user-{number % (20 * len(TOWNS))}" for number in range(n)]
    rows["home"] = [town if number % 5 < 2 else "" for number, town in enumerate(towns)]
    rows["text"] += [f" @fan_of_{town[:4]}" if number % 7 < 3 else "" for number, town in enumerate(towns)]
    return rows


def answers_of(model, questions):
    if "graph" in model.settings["evidence"]:
        model = model.with_graph([posts(120, seed=3)])
    return model.predict(questions.fillna(""), top=2)


@pytest.mark.parametrize("folder", sorted(SAVED.glob("*/*/")), ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_saved_model_gives_its_saved_answers(folder):
    saved = pd.read_csv(folder.with_suffix(".csv"), keep_default_na=False, na_values=[""])
    model = geovw.load(folder)
    questions = ["text", *model.fields]
    # The toy gazetteer's region codes were made up, and regions go by borders.
    expected = saved.drop(columns=[*questions, "admin1"])
    answers = answers_of(model, saved[questions])[expected.columns]
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, rtol=1e-3, atol=1e-3)


def test_an_old_model_is_migrated_afresh_when_another_takes_its_folder(tmp_path):
    before = geovw.load(shutil.copytree(SAVED / "format-1" / "full", tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    after = geovw.load(shutil.copytree(SAVED / "format-1" / "hierlr", tmp_path / "model"))
    assert after.arrays != before.arrays
    assert after.predict("fjord ferry").country.item() == "NO"


def test_the_released_format_has_every_kind_of_model():
    assert {folder.name for folder in SAVED.glob("format-1/*/")} == set(RECIPES)


def save(scratch):
    posts(700, seed=0).to_csv(scratch / "posts.csv", index=False)
    rows = [
        [number, name, name, "", lat, lon, "P", "PPL", country, "", "01", *[""] * 3, 100_000, *[""] * 4]
        for number, ((name, (lat, lon, _)), country) in enumerate(zip(TOWNS.items(), COUNTRIES, strict=True))
    ]
    pd.DataFrame(rows).to_csv(scratch / "towns.txt", sep="\t", header=False, index=False)
    odd = pd.DataFrame({"text": ODD_TEXTS, "home": ["Porto", "", "Suva", ""]})
    questions = pd.concat([posts(24, seed=7), odd], ignore_index=True)
    for name, (preset, settings) in RECIPES.items():
        (run := scratch / name).mkdir()
        made = run_here(run, scratch / "posts.csv", preset, geonames=str(scratch / "towns.txt"), **settings) / "model"
        folder = SAVED / f"format-{json.loads((made / 'model.json').read_text())['format_version']}" / name
        if not folder.exists():
            model = geovw.load(shutil.copytree(made, folder))
            asked = questions[["text", *model.fields]]
            answers_of(model, asked).join(asked).to_csv(folder.with_suffix(".csv"), index=False)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        save(Path(name))
