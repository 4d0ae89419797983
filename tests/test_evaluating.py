"""`evaluate` and `calibrate`: which rows they take, and what they say of them."""

import json

import numpy as np
import pandas as pd
import pytest

import geovw
from geovw import GeovwError
from geovw.evaluation import metrics
from geovw.evaluation.summary import training_summary
from geovw.geo.sphere import distance_km
from geovw.pipeline.study import Study
from tests.doc_examples import geovw_here, run_examples
from tests.test_saved_models import SAVED, posts
from tests.world import TOWNS, documents, run_here

FIGURES = ("n", "acc161", "mean_km", "median_km")


def figures(scores):
    return {name: scores[name] for name in FIGURES}


def trained(folder, rows, preset="nb", model_settings=None, **settings):
    rows.to_csv(folder / "corpus.csv", index=False)
    result = run_here(folder, {"source": str(folder / "corpus.csv"), **settings}, preset, **model_settings or {})
    return geovw.load(result / "model")


def dated_posts():
    return posts(600, seed=1).assign(date=pd.date_range("2020-01-01", periods=600), kind=["a", "b", "c"] * 200)


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        ({}, {"holdout_max": 10}),
        ({}, {"split_by": "date"}),
        ({}, {"user_column": "none"}),
        ({}, {"level": "user"}),
        ({}, {"word_filter": True}),
        ({"split": ["test"] * 100 + ["train"] * 500}, {"split_by": "date"}),
        ({"split": ["test"] * 100 + ["train"] * 500}, {"split_column": "none"}),
        ({"body": documents(600, seed=1).text.str.upper()}, {"text_column": "body"}),
    ],
)
def test_a_models_own_corpus_gives_the_rows_that_it_held_out(tmp_path, change, settings):
    rows = dated_posts().assign(**change)
    model = trained(tmp_path, rows, **settings)
    rows.sample(frac=1, random_state=0).to_parquet(tmp_path / "saved-anew.parquet")
    for name, split in [("corpus.csv", "test"), ("corpus.csv", "all"), ("saved-anew.parquet", None)]:
        assert figures(geovw.evaluate(model, tmp_path / name, split=split)) == figures(model.metrics["test"])
    assert geovw.evaluate(model, tmp_path / "corpus.csv", split="train")["split"] == "train"


def test_a_corpus_that_would_be_split_otherwise_is_refused(tmp_path):
    model = trained(tmp_path, dated_posts())
    with pytest.raises(GeovwError, match="test rows cannot be found again"):
        geovw.evaluate(model, tmp_path / "corpus.csv", holdout_max=10)
    with pytest.raises(GeovwError, match="test rows cannot be found again"):
        geovw.evaluate(model, dated_posts().assign(user=[f"other-{number % 100}" for number in range(600)]))


def test_a_corpus_without_test_rows_is_refused(tmp_path):
    model = trained(tmp_path, documents(300), hold_out_test=False)
    with pytest.raises(GeovwError, match=r"corpus\.csv: the model was trained on this, and held out no test rows"):
        geovw.evaluate(model, tmp_path / "corpus.csv")


def test_another_sheet_of_the_corpuss_workbook_is_new_to_the_model(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        documents(200).to_excel(writer, sheet_name="old", index=False)
        documents(50, seed=4).to_excel(writer, sheet_name="new", index=False)
    model = geovw.load(run_here(tmp_path, {"source": str(book), "sheet": "old"}, "nb") / "model")
    assert geovw.evaluate(model, book, sheet="new")["n"] == 50
    assert figures(geovw.evaluate(model, book)) == figures(model.metrics["test"])


def test_a_model_remembers_its_column_of_text(tmp_path):
    model = trained(tmp_path, documents(300).rename(columns={"text": "remarks"}), text_column="remarks")
    gold = documents(60, seed=4).rename(columns={"text": "remarks"})
    assert geovw.evaluate(model, gold)["acc161"] > 70
    assert geovw.calibrate(model, gold, tmp_path / "new").metrics["dev"]["n"] == 60


def test_training_rows_in_another_file_are_set_aside(tmp_path):
    learned, new = documents(300), documents(100, seed=4)
    model = trained(tmp_path, pd.concat([learned.assign(split="train"), documents(50, seed=9).assign(split="dev")]))
    excerpt = learned[:40].assign(id="x", text="RT @someone: " + learned.text[:40].str.upper())
    scores = geovw.evaluate(model, pd.concat([excerpt, new]))
    assert (figures(scores), scores["n_dropped"]) == (figures(geovw.evaluate(model, new)), 40)
    with pytest.raises(GeovwError, match="learned from all these rows"):
        geovw.calibrate(model, excerpt, tmp_path / "new")


def test_copies_as_frequent_as_in_training_are_scored(tmp_path):
    stock = documents(24)
    model = trained(tmp_path, stock.sample(400, replace=True, random_state=0).assign(id=range(400)))
    assert geovw.evaluate(model, stock.sample(60, replace=True, random_state=1))["n"] == 60


def test_a_model_of_people_keeps_no_hash_of_a_post(tmp_path, model):
    assert list(model.arrays.glob("learned.*"))
    assert not list(trained(tmp_path, posts(400, seed=0)).arrays.glob("learned.*"))


def test_a_model_of_format_1_is_not_scored_on_rows_that_it_may_have_learned():
    old, corpus = geovw.load(SAVED / "format-1" / "full"), posts(700, seed=0)
    with pytest.raises(GeovwError, match="no record of training on it"):
        geovw.evaluate(old, corpus, split="test")
    with pytest.raises(GeovwError, match="as many rows as the model's corpus"):
        geovw.evaluate(old, corpus)
    assert geovw.evaluate(old, posts(100, seed=5))["n"] == 100


@pytest.mark.parametrize("level", ["document", "user"])
def test_scored_rows_and_their_authors_stay_out_of_the_graph(tmp_path, level):
    # Each user mentions an account that nobody else does, so the graph can place them only by their own points.
    rows = documents(480).assign(user=[f"user{number % 240}" for number in range(480)])
    rows = rows.assign(text="good day @pet_of_" + rows.user + " " + rows.id)
    model = trained(tmp_path, rows, "full", {"evidence": ["graph"]}, level=level)
    corpus = tmp_path / "corpus.csv"
    assert model.with_graph([rows]).predict(rows).country.nunique() > 1
    scores = json.loads(geovw_here("evaluate", model.folder, corpus, "--graph", corpus, "--json").stdout)
    assert scores["acc161"] == geovw.evaluate(model, corpus)["acc161"] < 40


def test_blank_splits_before_the_marked_rows_are_not_scored(model, tmp_path):
    blank = documents(50, seed=2).sample(60_000, replace=True, random_state=0).assign(split="")
    marked = documents(100, seed=3).assign(split=["test"] * 60 + ["dev"] * 40)
    pd.concat([blank, marked]).to_csv(tmp_path / "gold.csv", index=False)
    assert geovw.evaluate(model, tmp_path / "gold.csv")["n"] == 60
    assert geovw.calibrate(model, tmp_path / "gold.csv", tmp_path / "new").metrics["dev"]["n"] == 40


def test_rows_are_numbered_as_predict_numbers_them(model, tmp_path):
    gold = documents(30, seed=6).drop(columns="id")
    gold.loc[1, "lat"] = 999
    gold.to_csv(tmp_path / "gold.csv", index=False)
    geovw_here("predict", model.folder, tmp_path / "gold.csv", "-o", tmp_path / "rival.csv")
    scores = geovw.evaluate(model, tmp_path / "gold.csv", predictions=tmp_path / "rival.csv")
    assert figures(scores["other"]) == figures(scores)
    assert scores["n"] == 29


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda rows: rows.assign(lat=999), "no usable row"),
        (lambda rows: rows.assign(lon=rows.lon % 360), "rows are unusable"),
        (lambda rows: rows.assign(lat=rows.lon, lon=rows.lat), "swapped"),
        (lambda rows: rows.assign(lat=rows.lon, lon=rows.lat)[rows.lon.between(0, 12)], "swapped"),
        (lambda rows: rows.drop(columns="id"), "id"),
        (lambda rows: rows.assign(id="other"), "none of its ids"),
    ],
)
def test_a_rivals_file_is_checked_like_any_table(model, tmp_path, damage, message):
    gold = documents(240, seed=6)
    damage(gold.drop(columns="text")).to_csv(tmp_path / "rival.csv", index=False)
    with pytest.raises(GeovwError, match=rf"(?s)rival\.csv.*{message}"):
        geovw.evaluate(model, gold, predictions=tmp_path / "rival.csv")


def test_a_study_checks_a_rivals_file_without_running_a_job(corpus_file, tmp_path):
    documents(20).assign(lat=999).to_csv(tmp_path / "rival.csv", index=False)
    corpus = {"source": str(corpus_file), "predictions": {"rival": str(tmp_path / "rival.csv")}}
    with pytest.raises(GeovwError, match=r"rival\.csv: there is no usable row"):
        Study({"corpora": {"world": corpus}}).answer_files()


def test_a_rival_may_abstain_and_its_bad_rows_are_counted(model, tmp_path):
    gold = documents(100, seed=6)
    rival = gold.copy()
    rival.loc[:59, ["lat", "lon"]], rival.loc[60:61, "lat"] = None, 999
    rival.to_csv(tmp_path / "rival.csv", index=False)
    other = geovw.evaluate(model, gold, predictions=tmp_path / "rival.csv")["other"]
    assert (other["acc161"], other["n_unanswered"], other["n_dropped"]) == (38, 62, 2)


def town(n, seed):
    """Each street is a word. One text in three has none."""
    random = np.random.default_rng(seed)
    street = random.integers(25, size=n)
    points = np.column_stack([51.45 + 0.03 * (street // 5), -0.2 + 0.05 * (street % 5)]) + random.normal(
        0, 0.002, (n, 2)
    )
    texts = [f"shop {seed}n{row} " + (f"street{chr(97 + own)}" if row % 3 else "") for row, own in enumerate(street)]
    return pd.DataFrame({"text": texts, "lat": points[:, 0], "lon": points[:, 1]})


def test_a_towns_figures_are_at_its_own_scale(tmp_path):
    model, gold = trained(tmp_path, town(1200, 0), "text"), town(300, 1)
    error_km = distance_km(model.predict(gold)[["lat", "lon"]].to_numpy(), gold[["lat", "lon"]].to_numpy())
    scores = geovw.evaluate(model, gold)
    assert scores["acc_within_km"] == pytest.approx(
        {f"{km}": 100 * (error_km <= km).mean() for km in (0.3, 1, 3)}, abs=0.01
    )
    assert (scores["acc161"], scores["ranked_by"]) == (100, "radius_km")
    assert scores["coverage"][4]["mean_km"] < scores["mean_km"] / 3
    summary = "\n".join(training_summary(json.loads((model.folder.parent / "metrics.json").read_text())))
    assert "within 3 km" in summary
    assert "lie in one area" in summary
    assert "learned little" not in summary.lower()


def test_the_summary_says_how_little_a_tiny_corpus_teaches(tmp_path, model):
    tiny = trained(tmp_path, documents(25).assign(text=[f"word{number}" for number in range(25)]))
    summary = "\n".join(training_summary(tiny.manifest | tiny.metrics))
    assert "may be anywhere from 0% to" in summary
    assert "learned little from the texts" in summary
    assert len(training_summary(model.manifest | model.metrics)) == 2


def test_intervals_cover_the_truth_and_a_pair_is_resampled_together():
    random = np.random.default_rng(0)
    bounds = np.array([metrics.intervals(random.exponential(100, 200))["mean_km"] for _ in range(40)])
    assert ((bounds[:, 0] < 100) & (bounds[:, 1] > 100)).sum() >= 34
    error_km = random.exponential(100, 200)
    assert metrics.paired_test(error_km + 1, error_km)["mean_km"] == {"difference": 1, "interval": [1, 1], "p": 0.002}
    assert metrics.intervals(np.array([5.0]))["median_km"] == [5, 5]


def test_the_manuals_examples_of_evaluating(model, tmp_path):
    (tmp_path / "model").symlink_to(model.folder)
    gold = documents(200, seed=5).assign(lang=["en", "fr"] * 100)
    gold.to_csv(tmp_path / "gold.csv", index=False)
    gold.assign(lat=gold.lat + 3).to_csv(tmp_path / "rival.csv", index=False)
    ran = run_examples("docs/evaluating.md", "Evaluating", tmp_path)
    assert "model - other, acc@161" in ran.printed[0]
    assert json.loads(ran.printed[1]) == ran.names["scores"]
    error_km = distance_km(model.predict(gold)[["lat", "lon"]].to_numpy(), gold[["lat", "lon"]].to_numpy())
    scores = ran.names["scores"]
    assert [scores["acc_near"], scores["acc161"]] == pytest.approx([100 * (error_km <= km).mean() for km in (5, 161)])
    assert scores["mean_confidence"] == pytest.approx(scores["acc_near"], abs=10)


def test_the_manuals_example_of_calibrating(model, tmp_path):
    (tmp_path / "model").symlink_to(model.folder)
    rows = documents(300, seed=5)
    rows.loc[::2, ["lat", "lon"]] = rows[["lat", "lon"]].to_numpy()[1::2]
    rows.to_csv(tmp_path / "labelled.csv", index=False)
    run_examples("docs/evaluating.md", "Texts unlike the training corpus", tmp_path)
    before, after = (geovw.load(tmp_path / "my-model").metrics[name] for name in ("before", "dev"))
    assert figures(before) == figures(geovw.evaluate(model, rows))
    assert before["mean_confidence"] > before["acc161"] + 25
    assert after["mean_confidence"] == pytest.approx(after["acc161"], abs=5)
    said = geovw_here("calibrate", model.folder, tmp_path / "labelled.csv", "-o", tmp_path / "again").stderr
    for scores in (before, after):
        assert f"mean confidence {scores['mean_confidence']:.1f}%" in said
        assert f"{scores['within_radius']:.1f}% within their radius" in said
    with pytest.raises(GeovwError, match="calibrated on these rows"):
        geovw.evaluate(tmp_path / "my-model", rows)


def test_the_manuals_example_of_cells(model, tmp_path):
    (tmp_path / "model").symlink_to(model.folder)
    best = run_examples("docs/evaluating.md", "Cells and their probabilities", tmp_path).names["best"]
    towns = [TOWNS[name][:2] for name in ("Bergen", "Buenos Aires")]
    assert distance_km(best[["lat", "lon"]].to_numpy(), np.array(towns)).max() < 50


def test_a_collection_is_scored_as_predict_answers_it(model):
    gold = documents(1200, seed=5)[::12]
    answers = model.predict(gold, together=True)
    error_km = distance_km(answers[["lat", "lon"]].to_numpy(), gold[["lat", "lon"]].to_numpy())
    together = geovw.evaluate(model, gold, together=True)["mean_km"]
    assert together == pytest.approx(error_km.mean(), abs=0.01)
    assert together < geovw.evaluate(model, gold)["mean_km"]


def test_the_built_in_model_is_evaluated_and_calibrated(tmp_path):
    gold = documents(480, seed=2)
    gold = gold[gold.text.str.contains("in [A-Z]")]
    gold[::2].to_csv(tmp_path / "first.csv", index=False)
    before = json.loads(geovw_here("evaluate", "world", tmp_path / "first.csv", "--json").stdout)
    assert (before["n"], before["acc161"] > 70) == (len(gold[::2]), True)
    calibrated = geovw.calibrate("world", tmp_path / "first.csv", tmp_path / "mine")
    assert figures(calibrated.metrics["before"]) == figures(before)
    assert geovw.evaluate(calibrated, gold[1::2])["acc161"] > 70
