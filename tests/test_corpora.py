"""Every format, and every awkward corpus, goes all the way to a scored model."""

import numpy as np
import pytest

import geovw
from geovw.geo.sphere import distance_km
from geovw.runtime.files import read_json
from geovw.settings import PRESETS
from tests.format_samples import WRITERS
from tests.world import documents, run_here


def test_each_awkward_word_is_just_a_word(tmp_path):
    corpus = documents(240)
    corpus.loc[::12, "text"] = "a|b 10:30\tx:nan\n12345 'tag |f 1e30:inf"
    corpus.to_csv(tmp_path / "odd words.csv", index=False)
    model = geovw.load(run_here(tmp_path, tmp_path / "odd words.csv", "hierlr") / "model")
    assert model.predict(["a|b 10:30 x:nan", "12345", "tango"]).country.tolist() == ["NO", "NO", "AR"]


@pytest.mark.parametrize("preset", ["full", "nb", "paper"])
@pytest.mark.parametrize(
    ("n", "lat", "lon", "spread"),
    [(500, 48.1, 11.6, 0), (200, -17, 180, 0.3), (200, 90, 0, 0.2), (30, 10, 10, 0.1), (3, 10, 10, 0.1)],
    ids=["one point", "fiji", "pole", "30 documents", "3 documents"],
)
def test_awkward_places_and_sizes(tmp_path, preset, n, lat, lon, spread):
    noise = np.random.default_rng(0).normal(0, spread, (2, n))
    corpus = documents(n).assign(lat=lat - np.abs(noise[0]), lon=(lon + noise[1] + 180) % 360 - 180)
    corpus.to_parquet(tmp_path / "corpus.parquet")
    small = {"size": 10, "sf": 2, "bits": 12, "sub_bits": 10} if preset == "paper" else {}
    model = geovw.load(run_here(tmp_path, tmp_path / "corpus.parquet", preset, **small) / "model")
    answers = model.predict(["good day", "unheard"])
    assert (distance_km(answers[["lat", "lon"]].to_numpy(), np.array([[lat, lon]] * 2)) < 161).all()
    assert np.isfinite(answers[["confidence", "radius_km"]]).all(axis=None)


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_a_scored_model(tmp_path, name):
    corpus = documents(300).assign(user=[f"user{number}" for number in range(300)])
    paths = WRITERS[name](tmp_path, corpus.to_dict("records"))
    metrics = read_json(run_here(tmp_path, {"source": list(map(str, paths))}, "hierlr") / "metrics.json")
    assert metrics["n_train"] + metrics["dev"]["n"] + metrics["test"]["n"] >= 295
    assert metrics["test"]["acc161"] > 70


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_learns_the_world(tmp_path, corpus_file, preset):
    settings = {"flatlr": {"size": 100}, "paper": {"size": 300, "sf": 4, "bits": 14, "sub_bits": 12}}.get(preset, {})
    metrics = read_json(run_here(tmp_path, corpus_file, preset, **settings) / "metrics.json")
    assert 75 < metrics["test"]["acc161"] < 97
