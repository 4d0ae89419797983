"""A trained model in Python."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw.geo.sphere import distance_km
from geovw.geo.towns import load_towns
from tests.world import TOWNS, documents, run_here

COLUMNS = ["lat", "lon", "place", "country", "admin1", "confidence", "radius_km"]
COLUMNS += ["country_name", "admin1_name", "place_km", "place_kind"]
UNSEEN = documents(700, seed=9)


def errors_km(answers, gold):
    return distance_km(answers[["lat", "lon"]].to_numpy(), gold[["lat", "lon"]].to_numpy())


def test_answers_keep_the_rows_order_and_index(model):
    answers = model.predict(pd.Series(["tango steak", None, " \n", "xqzzy", "fjord ferry"], index=list("edcba")))
    assert (list(answers.columns), list(answers.index)) == (COLUMNS, list("edcba"))
    assert answers.country[["e", "a"]].tolist() == ["AR", "NO"]
    assert answers.loc[["d", "c"]].isna().all(axis=None)
    assert answers.loc["b"].notna().all()
    assert answers.confidence["b"] < 0.3 < 0.8 < answers.confidence["a"]
    assert list(model.predict([]).columns) == COLUMNS


def test_an_answer_does_not_depend_on_its_batch(model):
    together = model.predict(UNSEEN)
    alone = pd.concat([model.predict(UNSEEN[row : row + 1]) for row in range(0, 700, 23)])
    pd.testing.assert_frame_equal(alone, together[::23])


def test_confidence_and_radius_mean_what_they_say(model, tmp_path):
    answers = geovw.calibrate(model, documents(1500, seed=8), tmp_path / "new").predict(UNSEEN)
    km = errors_km(answers, UNSEEN)
    for rows in (answers.confidence < 0.5, answers.confidence >= 0.5):
        assert answers.confidence[rows].mean() == pytest.approx((km[rows] <= 161).mean(), abs=0.1)
    assert (km <= answers.radius_km).mean() == pytest.approx(0.8, abs=0.1)


def test_the_gazetteer_knows_towns_that_training_never_saw(tmp_path):
    towns = load_towns(None).slice(2000, 600).to_pandas()
    articles = towns[["lat", "lon"]].assign(text=towns.name + " is a town")
    articles.to_parquet(tmp_path / "towns.parquet")
    metrics = {
        p: geovw.load(run_here(tmp_path, tmp_path / "towns.parquet", p) / "model").metrics for p in ("text", "full")
    }
    assert metrics["full"]["test"]["median_km"] < 1 < 100 < metrics["text"]["test"]["median_km"]


def test_alternatives_are_distinct_and_share_the_probability(model):
    (answer,) = model.predict(["fjord tango"], top=20).to_dict("records")
    assert {answer["country"], answer["country_2"]} == {"NO", "AR"}
    chances = np.array([value for name, value in answer.items() if name.startswith("confidence")])
    assert np.nansum(chances) <= 1.001
    assert np.nanmin(chances) > 0


def test_unsure_answers_are_blanked(model):
    answers = model.predict(["sushi shrine", "good day"], min_confidence=0.6)
    assert answers.lat.isna().tolist() == [False, True]
    assert answers.confidence.notna().all()


@pytest.mark.parametrize(("within", "countries"), [("de,PT", {"DE", "PT"}), ((-25, 170, -10, -170), {"FJ"})])
def test_answers_stay_within_a_region(model, within, countries):
    answers = model.predict(UNSEEN[:60], within=within, top=2)
    assert set(answers.country) == countries
    assert set(answers.country_2.dropna()) <= countries


@pytest.mark.parametrize("within", ["UK", "1,2,3", (50, 0, 40, 10)])
def test_a_mistaken_region_is_refused(model, within):
    with pytest.raises(geovw.GeovwError, match="within"):
        model.predict(["fjord"], within=within)


def test_an_explanation_has_the_telling_words_and_names(model):
    answer = model.predict(["a good day with herring in Bergen"], explain=True).iloc[0]
    assert set(answer.words.split("; ")) == {"herring", "bergen"}
    assert answer.place_names == "Bergen"


def test_unknown_words_lower_the_confidence_and_are_reported(model):
    strange = "dosa qqxw vvzk jjyq wwxz"
    plain, diluted = model.predict(["dosa", strange]).confidence
    assert diluted < plain
    with pytest.warns(geovw.UnfamiliarTextWarning, match="80% of these texts' words"):
        model.predict([strange] * 30)


def test_calibrating_fits_the_confidence_to_other_texts(model, tmp_path):
    """In these texts, people as often write about somewhere else."""

    def travellers(seed):
        posts = documents(600, seed)
        posts.loc[::2, "text"] = np.random.default_rng(seed).permutation(posts.text[::2])
        return posts

    def overconfidence(its_model, posts):
        answers = its_model.predict(posts)
        return answers.confidence.mean() - (errors_km(answers, posts) <= 161).mean()

    calibrated = geovw.calibrate(model, travellers(3), tmp_path / "new")
    assert overconfidence(model, travellers(4)) > 0.25
    assert abs(overconfidence(calibrated, travellers(4))) < 0.07


def test_fields_are_learned_and_then_required(tmp_path):
    corpus = documents(400).assign(text="good day", zone=[list(TOWNS)[number % 12] for number in range(400)])
    corpus.to_csv(tmp_path / "zones.csv", index=False)
    model = geovw.load(
        run_here(tmp_path, {"source": str(tmp_path / "zones.csv"), "fields": ["zone"]}, "text") / "model"
    )
    assert model.predict(pd.DataFrame({"text": ["hello"], "zone": ["Cusco"]})).country[0] == "PE"
    with pytest.raises(geovw.GeovwError, match="zone"):
        model.predict(pd.DataFrame({"text": ["hello"]}))


def test_the_mention_graph_is_given_at_prediction_time(tmp_path):
    posts = documents(600).assign(user=[f"user{number}" for number in range(600)], text="hello")
    posts["text"] += [f" @friend{number % 120}" for number in range(600)]
    posts.to_parquet(tmp_path / "posts.parquet")
    model = geovw.load(run_here(tmp_path, tmp_path / "posts.parquet", "csiro", min_users=50) / "model")
    graph = pd.DataFrame({"text": ["hi @newcomer"] * 3, "lat": 35.0, "lon": 135.7})
    assert model.with_graph([graph]).predict(["hello @newcomer"]).country[0] == "JP"
    assert model.predict(["hello @newcomer"]).country[0] != "JP"


def _predict(model):
    return model.predict(UNSEEN)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("workers", ["threads", "fork", "spawn"])
def test_one_model_serves_several_workers(model, workers):
    expected = _predict(model)
    with ThreadPoolExecutor(4) if workers == "threads" else multiprocessing.get_context(workers).Pool(2) as pool:
        for answers in pool.map(_predict, [model] * 4):
            pd.testing.assert_frame_equal(answers, expected)


def test_predicting_imports_neither_snakemake_nor_vw(model_folder):
    program = "import geovw, sys; geovw.load(sys.argv[1]).predict(['fjord']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, model_folder], text=True).split()
    assert "geovw.model.locator" in modules
    assert not {"snakemake", "vowpalwabbit"} & set(modules)
