"""What a model must not learn: anything from test rows, or anything that only one user wrote."""

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw.evidence.sites import SiteRange
from geovw.runtime.store import load
from geovw.settings import PRESETS
from tests.world import documents, run_here

LIGHT = {"paper": {"bits": 12, "sub_bits": 10}}
# Other users write every n-gram of the secret word, in these words.
SECRET, ITS_PIECES = "marinatango", ["marinatan", "atango"]
HOME = (47.123456, 8.654321)


def trained(folder, frame, preset, **settings):
    folder.mkdir()
    frame.to_parquet(folder / "corpus.parquet")
    return geovw.load(
        run_here(folder, folder / "corpus.parquet", preset, **LIGHT.get(preset, {}), **settings) / "model"
    )


def contents(model):
    return {path.name: path.read_bytes() for path in model.arrays.iterdir()}


def people(word):
    """Many users' posts, and one user's from home, which end in `word`."""
    posts = documents(360).assign(user=[f"user-{number % 120}" for number in range(360)], split="train")
    posts.loc[posts.index % 120 >= 96, "split"] = "dev"
    posts.loc[:39, "text"] += [f" {ITS_PIECES[number % 2]}" for number in range(40)]
    mine = [(f"private-id-{n}", f"good day at home {word}", *HOME, "private-user", "train") for n in range(6)]
    return pd.concat([posts, pd.DataFrame(mine, columns=posts.columns)], ignore_index=True)


@pytest.mark.parametrize("preset", ["full", "igr", "csiro"])
def test_nothing_is_learned_from_test_rows(tmp_path, preset):
    corpus = documents(500).assign(split=["train"] * 300 + ["dev"] * 100 + ["test"] * 100)
    changed, is_test = corpus.copy(), corpus.split == "test"
    changed.loc[is_test, ["text", "lat", "lon"]] = ["@novel words fjord tango " * 30, -70.5, 100.5]
    first, second = trained(tmp_path / "a", corpus, preset), trained(tmp_path / "b", changed, preset)
    assert contents(first) == contents(second)
    assert first.metrics["dev"] == second.metrics["dev"]
    assert first.metrics["test"]["acc161"] > 10 > second.metrics["test"]["acc161"]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_model_holds_nothing_of_one_users_own_word_id_or_point(tmp_path, preset):
    model = trained(tmp_path / "secret", people(f"{SECRET} @{SECRET} #{SECRET}"), preset)
    assert contents(model) == contents(trained(tmp_path / "other", people("zzqx @zzqx #zzqx"), preset))
    stored = b"".join(path.read_bytes() for path in model.folder.rglob("*") if path.is_file())
    for private in ("private-id", "private-user", "good day at home", "47.123"):
        assert private.encode() not in stored
    for kind in {"cells", "neighbours"} & set(model.locator.evidence):
        own = model.locator.sites.position[slice(*load(model.arrays, f"{kind}-sites", SiteRange))]
        assert model.manifest["has_cities"] or (own % 1000 == 0).all()
    for exact in (np.float64(HOME[0]), np.float32(HOME[0]), np.int32(round(HOME[0] * 1e5))):
        assert exact.tobytes() not in stored


def test_a_rare_word_leads_home_only_where_min_users_allows(tmp_path):
    def answer(name, **settings):
        return trained(tmp_path / name, people(SECRET), "text", **settings).predict([SECRET]).iloc[0]

    assert abs(answer("default").lat - HOME[0]) > 0.5
    assert answer("lowered", min_users=1)[["lat", "lon"]].tolist() == [47.12, 8.65]
