"""Models saved by a release must open in every later one, and give the same points and confidences.

`python -m tests.test_saved_models` saves those that the current format lacks. Never remake one that was released.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw.runtime.store import FORMAT_VERSION
from tests.small_atlas import small_atlas
from tests.world import TOWNS, documents, run_here

SAVED = Path(__file__).parent / "models"
CURRENT = SAVED / f"format-{FORMAT_VERSION}"
RECIPES = {
    "full": ("full", {}),
    "nb": ("nb", {}),
    "hierlr": ("hierlr", {"grid": "kd"}),
    "fields": ("full", {"fields": ["home"], "aim": "median"}),
    "graph": ("full", {"evidence": ["neighbours", "places", "graph"]}),
    "cascade": ("csiro", {"fields": ["home"]}),
    "vote": ("csiro", {"combine": "vote"}),
    "embedding": ("fujixerox", {"fields": ["home"], "dimensions": 8}),
}
ODD_TEXTS = ["FJORD tángo", "#sushi @mate 東京 in Kyoto", "unheard of", ""]
# These pin what the scorer of names computes from a text, which a model does not store.
NAMING_TEXTS = [
    "Flooding closed the bridge at St. Louis, Senegal",
    "A slip 30 km S of Nelson, New Zealand",
    "PARIS, Texas - Storms hit Lamar County on Monday, Jack London said.",
    "Hochwasser in Passau und Linz",
    "reading about turkey in bath",
    "Off the coast of Somalia, near Mogadishu. Kenyan police wait in Mombasa (Kenya).",
    "From Cambridge, MA to Springfield and Boston, Massachusetts #Kyoto",
]
AS_SAVED = {"keep_default_na": False, "na_values": [""], "dtype": {"admin1": str, "admin1_2": str}}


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


@pytest.mark.filterwarnings("ignore::geovw.UnfamiliarTextWarning")
@pytest.mark.parametrize("folder", sorted(SAVED.glob("*/*/")), ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_saved_model_gives_its_saved_answers(folder):
    saved = pd.read_csv(folder.with_suffix(".csv"), **AS_SAVED)
    model = geovw.load(folder)
    questions = ["text", *model.fields]
    # Format 1's toy gazetteer made its region codes up, and regions go by borders.
    expected = saved.drop(columns=[*questions, "admin1"] if folder.parent.name == "format-1" else questions)
    answers = answers_of(model, saved[questions])[expected.columns]
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("table", sorted(SAVED.glob("*/tags.csv")), ids=lambda table: table.parent.name)
def test_a_saved_model_gives_its_saved_tags(table):
    saved = pd.read_csv(table, **AS_SAVED)
    tags = geovw.load(table.with_name("full")).tag(NAMING_TEXTS)[saved.columns]
    pd.testing.assert_frame_equal(tags, saved, check_dtype=False, rtol=1e-3, atol=1e-3)


def test_an_old_model_is_migrated_afresh_when_another_takes_its_folder(tmp_path):
    before = geovw.load(shutil.copytree(SAVED / "format-1" / "full", tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    after = geovw.load(shutil.copytree(SAVED / "format-1" / "hierlr", tmp_path / "model"))
    assert after.arrays != before.arrays
    assert after.predict("fjord ferry").country.item() == "NO"


def test_each_format_has_every_kind_of_model():
    assert {folder.name for folder in SAVED.glob("format-1/*/")} == set(RECIPES) - {"embedding"}
    assert {folder.name for folder in CURRENT.glob("*/")} == set(RECIPES)
    assert (CURRENT / "tags.csv").exists()


def save(scratch):
    corpus = posts(700, seed=0)
    corpus.to_csv(scratch / "posts.csv", index=False)
    odd = pd.DataFrame({"text": ODD_TEXTS, "home": ["Porto", "", "Suva", ""]})
    questions = pd.concat([posts(24, seed=7), odd, pd.DataFrame({"text": NAMING_TEXTS})], ignore_index=True)
    latitudes = np.array([lat for lat, _, _ in TOWNS.values()])
    with small_atlas([*corpus.text, *questions.text], latitudes, scratch / "cache"):
        for name, (preset, settings) in RECIPES.items():
            if (folder := CURRENT / name).exists():
                continue
            (run := scratch / name).mkdir()
            model = geovw.load(
                shutil.copytree(run_here(run, scratch / "posts.csv", preset, **settings) / "model", folder)
            )
            asked = questions[["text", *model.fields]]
            answers_of(model, asked).join(asked).to_csv(folder.with_suffix(".csv"), index=False)
            if name == "full":
                model.tag(NAMING_TEXTS).to_csv(CURRENT / "tags.csv", index=False)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        save(Path(name))
