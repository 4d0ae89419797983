"""Kinds of evidence as plugs, and the ways to combine them."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw.blend.cascade import Picks, Precision, settle
from geovw.evidence.neighbours.similar import NeighbourConstants
from geovw.geo.sphere import EARTH_RADIUS_KM, distance_km, to_vectors
from geovw.settings import EVIDENCE
from tests import world
from tests.world import TOWNS, documents, run_here


def test_a_kind_of_evidence_is_one_file_and_one_line_of_the_registry(tmp_path, monkeypatch):
    monkeypatch.setitem(EVIDENCE, "codes", "tests.toy_evidence:DiallingCodes")
    rows = documents(600)
    rows["text"] = [f"ring +{40 + number % len(TOWNS)}" for number in range(len(rows))]
    rows["text"] += [f" about order {number}" for number in range(len(rows))]
    # With the words switched off, only the raw text can tell.
    rows.assign(text=rows.text + " @shop").to_csv(tmp_path / "calls.csv", index=False)
    model = geovw.load(run_here(tmp_path, tmp_path / "calls.csv", "text", evidence=["codes"], words=False) / "model")
    answers = model.predict(["call +40 @shop", "call +42 @shop", "call 42 @shop"])
    assert answers.country.tolist()[:2] == ["NO", "JP"]
    assert answers.confidence.round().tolist() == [1, 1, 0]
    assert model.predict("call +40", within="JP").country.item() == "JP"


def test_retuning_the_code_does_not_change_a_saved_model(model, model_folder, monkeypatch):
    texts = documents(40, seed=5).text
    monkeypatch.setattr(NeighbourConstants.__new__, "__defaults__", (2, 1, 1.0, 9.0, 0.5))
    assert NeighbourConstants().n_slots == 2
    pd.testing.assert_frame_equal(geovw.load(model_folder).predict(texts), model.predict(texts))


def test_an_unknown_kind_of_evidence_is_refused(tmp_path, corpus_file):
    with pytest.raises(geovw.GeovwError, match=r"no evidence 'neighbors'\. Did you mean 'neighbours'"):
        run_here(tmp_path, corpus_file, "text", evidence=["neighbors"])


def test_a_cascade_follows_the_most_precise_pick_and_a_vote_the_picks_that_agree():
    bergen, near_bergen, kyoto = (60.39, 5.32), (60.5, 5.4), (35.02, 135.75)
    xyz_km = EARTH_RADIUS_KM * to_vectors(np.array([kyoto, bergen, near_bergen])).T[None].repeat(2, axis=0)
    precision = Precision(np.zeros((3, 0)), np.array([[0.7], [0.4], [0.5]]))
    picks = Picks(np.array([[0, 1, 2]] * 2), np.array([[1, 1, 1], [1, -np.inf, 1]]))
    assert settle(precision, picks, xyz_km, None).tolist() == [0, 0]
    assert settle(precision, picks, xyz_km, 50).tolist() == [2, 0]


@pytest.fixture(scope="module")
def voting_model(tmp_path_factory, corpus_file):
    folder = tmp_path_factory.mktemp("vote")
    return shutil.copytree(run_here(folder, corpus_file, "csiro", combine="vote") / "model", folder / "model")


def test_a_vote_places_texts_in_their_cities(voting_model):
    rows = documents(120, seed=4)
    answers = geovw.load(voting_model).predict(rows.text)
    assert (distance_km(answers[["lat", "lon"]].to_numpy(), rows[["lat", "lon"]].to_numpy()) < 161).mean() > 0.8


def test_a_graph_given_on_the_command_line_places_a_text_by_its_friends(tmp_path):
    rows = documents(1200)
    # Small circles of friends, each in one town, whose accounts are too rare for the words to learn.
    rows["text"] = [f"{text} @friend{number % 300}" for number, text in enumerate(rows.text)]
    rows.loc[::2, "text"] = [f"hello {number} @friend{number % 300}" for number in rows.index[::2]]
    rows.to_csv(tmp_path / "posts.csv", index=False)
    folder = run_here(tmp_path, tmp_path / "posts.csv", "text", evidence=["graph"], mentions=False) / "model"
    lat, lon, _ = TOWNS["Kyoto"]
    friends = pd.DataFrame({"text": [f"{word} @stranger" for word in ("hi", "bye", "thanks")], "lat": lat, "lon": lon})
    friends.to_csv(tmp_path / "friends.csv", index=False)
    done = world.geovw("predict", folder, "--text", "hello @stranger", "--graph", tmp_path / "friends.csv")
    linked, alone = pd.read_csv(io.StringIO(done.stdout)), geovw.load(folder).predict("hello @stranger")
    assert linked.country.item() == "JP"
    assert linked.confidence.item() > 0.6 > alone.confidence.item()
