"""What a model must not learn: anything from test rows, or anything that only one user wrote."""

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw.evidence.sites import SiteRange
from geovw.runtime.store import load
from geovw.settings import PRESETS
from tests.world import COMMON, documents, run_here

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
    mine = [
        (f"private-id-{n}", f"{COMMON[n + 4]} good day at home {word}", *HOME, "private-user", "train")
        for n in range(6)
    ]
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


@pytest.mark.parametrize(("column", "mark"), [("handle", ""), (None, "@friend ")])
def test_a_home_is_kept_private_whatever_the_authors_column_is_called_or_without_one(tmp_path, column, mark):
    def model_with(word):
        posts = people(word).drop(columns="split")
        posts["text"] = mark + posts.text + [f" {number:x}{number**7:x}" for number in range(len(posts))]
        posts = posts.rename(columns={"user": column}) if column else posts.drop(columns="user")
        return trained(tmp_path / word, posts.assign(split=people(word).split), "text")

    model = model_with(SECRET)
    assert contents(model) == contents(model_with("zzqx"))
    assert abs(model.predict([SECRET]).lat[0] - HOME[0]) > 0.5


def test_reposts_do_not_make_one_users_word_common(tmp_path):
    posts = people(f"and here is my very own word for it {SECRET}")
    reposts = pd.concat([posts.tail(1)] * 4).assign(user=list("abcd"), lat=HOME[0] + 0.1 * np.arange(4))
    reposts["text"] = [f"{prefix}{reposts.text.iloc[0]}" for prefix in ("RT @me: ", "", "wow ", "look ")]
    (tmp_path / "corpus.parquet").write_bytes(pd.concat([posts, reposts]).to_parquet())
    for copy_filter in (True, False):
        corpus = {"source": str(tmp_path / "corpus.parquet"), "copy_filter": copy_filter}
        (folder := tmp_path / str(copy_filter)).mkdir()
        answer = geovw.load(run_here(folder, corpus, "text") / "model").predict([SECRET])
        assert (abs(answer.lat[0] - HOME[0]) > 1) == copy_filter


def test_an_author_is_not_found_by_the_handle_that_friends_mention(tmp_path):
    def model_with(handle):
        posts = people("today").replace({"user": {"private-user": handle}})
        friends = (posts.index < 96) & (posts.index % 12 == 2)
        posts.loc[friends, "text"] += f" @{handle.upper()}"
        return trained(tmp_path / handle, posts, "text")

    assert contents(model_with("ann_lee")) == contents(model_with("zzqx"))


def test_the_blend_sees_no_exact_point_of_a_dev_user(tmp_path):
    posts = people(SECRET).round({"lat": 2, "lon": 2})
    moved = posts.assign(lat=posts.lat + 0.004 * (posts.split == "dev"))
    assert contents(trained(tmp_path / "a", posts, "text")) == contents(trained(tmp_path / "b", moved, "text"))
