"""Confidence and radius at any distance and from little data, and the cells' probabilities."""

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw.geo.sphere import distance_km
from tests.world import TOWNS, documents, run_here


def errors_km(answers, rows):
    return distance_km(answers[["lat", "lon"]].to_numpy(), rows[["lat", "lon"]].to_numpy())


@pytest.fixture(scope="module")
def well_calibrated(tmp_path_factory):
    """With so many dev rows, the standard error of a confidence is under two points."""
    corpus = documents(2000).assign(split=["train"] * 1000 + ["dev"] * 1000)
    return geovw.train(corpus, tmp_path_factory.mktemp("confidence") / "model", quiet=True)


@pytest.mark.parametrize("near_km", [3, 8, 15, 161, 3000])
def test_confidence_is_calibrated_at_any_distance_and_moves_no_point(well_calibrated, near_km):
    model, rows = well_calibrated, documents(2000, seed=9)
    answers = model.predict(rows.text, near_km=near_km)
    assert answers.confidence.mean() == pytest.approx((errors_km(answers, rows) <= near_km).mean(), abs=0.06)
    pd.testing.assert_frame_equal(
        answers.drop(columns="confidence"), model.predict(rows.text).drop(columns="confidence")
    )


@pytest.mark.parametrize("near_km", [0, -1, float("nan"), 1e6])
def test_an_impossible_distance_is_refused(model, near_km):
    with pytest.raises(geovw.GeovwError, match="near_km must be from"):
        model.predict("fjord", near_km=near_km)


@pytest.mark.parametrize("n_rows", [25, 120, 400])
def test_a_small_corpus_has_wide_enough_radii(tmp_path, n_rows):
    documents(n_rows, seed=n_rows).to_csv(tmp_path / "few.csv", index=False)
    model, rows = geovw.load(run_here(tmp_path, tmp_path / "few.csv", "text") / "model"), documents(400, seed=1)
    answers = model.predict(rows.text)
    error_km = errors_km(answers, rows)
    assert (error_km <= answers.radius_km).mean() > 0.72
    assert answers.confidence.mean() < (error_km <= 161).mean() + 0.1


@pytest.mark.parametrize("preset", ["text", "full"])
def test_a_corpus_of_one_town_is_unsure_of_a_text_unlike_its_own(tmp_path, preset):
    documents(2400)[:: len(TOWNS)].to_csv(tmp_path / "bergen.csv", index=False)
    model = geovw.load(run_here(tmp_path, tmp_path / "bergen.csv", preset) / "model")
    usual, strange = model.predict(["a good day with the fjord ferry again", "zzz"]).itertuples()
    assert usual.confidence > 0.8
    assert strange.confidence < 0.2
    assert strange.radius_km > 1000


@pytest.mark.parametrize("preset", ["hierlr", "nb", "full"])
def test_the_likeliest_cell_lies_where_the_text_is_from(tmp_path, corpus_file, preset):
    model = geovw.load(run_here(tmp_path, corpus_file, preset) / "model")
    chances = model.cell_probabilities(["a good day for the fjord ferry", "", "lunch with tango and steak today"])
    assert chances.shape == (3, len(model.cells))
    np.testing.assert_allclose(chances.sum(axis=1), [1, 0, 1], atol=1e-5)
    best = model.cells.iloc[chances.toarray().argmax(axis=1)[[0, 2]]][["lat", "lon"]].to_numpy()
    assert distance_km(best, np.array([TOWNS["Bergen"][:2], TOWNS["Buenos Aires"][:2]])).max() < 50
    assert model.cell_probabilities([]).shape == (0, len(model.cells))
