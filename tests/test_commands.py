"""`geovw predict`, `evaluate` and `calibrate`, and what `train` refuses."""

import io
import json

import pandas as pd
import pytest

from geovw.geo.sphere import distance_km
from tests.world import documents, geovw


def test_predict_keeps_rows_order_and_ids_as_typed(model_folder, tmp_path):
    rows = 'id,text,lat,lon,note\n007,sushi shrine,0,0,=1+1\n007,,0,0,b\n1e3,"tango\nsteak",0,0,c\n'
    (tmp_path / "in.csv").write_text(rows)
    output = geovw("predict", model_folder, tmp_path / "in.csv", "--keep", "note,lat").stdout
    answers = pd.read_csv(io.StringIO(output), dtype=str, keep_default_na=False)
    assert answers.id.tolist() == ["007", "007", "1e3"]
    assert answers.country.tolist() == ["JP", "", "AR"]
    assert (answers.note[0], answers.input_lat[0]) == ("'=1+1", "0")


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("jsonl", lambda path: pd.read_json(path, lines=True)),
        ("parquet", pd.read_parquet),
        ("geojson", lambda path: pd.DataFrame(f["properties"] for f in json.loads(path.read_text())["features"])),
    ],
)
def test_predict_reads_lines_and_writes_each_format(model_folder, tmp_path, suffix, read):
    geovw("predict", model_folder, "-", "-o", tmp_path / f"out.{suffix}", input="kava reef\n\nalpaca inca\n")
    assert read(tmp_path / f"out.{suffix}").country.fillna("").tolist() == ["FJ", "", "PE"]


def test_predict_takes_one_text_with_its_options(model_folder):
    options = ["--top", 2, "--explain", "--within", "NO,AR", "--min-confidence", 0.1]
    answer = pd.read_csv(io.StringIO(geovw("predict", model_folder, "--text", "fjord tango", *options).stdout))
    assert {answer.country[0], answer.country_2[0]} == {"NO", "AR"}
    assert answer.words[0] == {"NO": "fjord", "AR": "tango"}[answer.country[0]]


def test_evaluate_scores_groups_and_compares(model, tmp_path):
    gold = documents(300, seed=5).assign(half=["a", "b"] * 150)
    gold.to_csv(tmp_path / "gold.csv", index=False)
    gold.assign(lat=gold.lat + 3)[::-1][["id", "lat", "lon"]].to_csv(tmp_path / "other.csv", index=False)
    options = ["--json", "--by", "half", "--predictions", tmp_path / "other.csv"]
    scores = json.loads(geovw("evaluate", model.folder, tmp_path / "gold.csv", *options).stdout)
    km = distance_km(model.predict(gold)[["lat", "lon"]].to_numpy(), gold[["lat", "lon"]].to_numpy())
    assert [scores[name] for name in ("acc161", "mean_km", "n", "n_dropped", "n_unanswered")] == pytest.approx(
        [100 * (km <= 161).mean(), km.mean(), 300, 0, 0], abs=0.01
    )
    assert scores["intervals"]["acc161"][0] < scores["acc161"] < scores["intervals"]["acc161"][1]
    assert scores["coverage"][0]["acc161"] == 100 > scores["coverage"][-1]["acc161"]
    assert scores["groups"]["a"]["mean_km"] == pytest.approx(km[::2].mean(), abs=0.01)
    assert scores["other"]["median_km"] == pytest.approx(333.6, abs=0.1)
    assert scores["other"]["model_minus_other"]["acc161"]["p"] < 0.01
    assert "acc@161" in geovw("evaluate", model.folder, tmp_path / "gold.csv", *options[1:]).stdout


def test_evaluate_repeats_the_workflows_test_figures(model, corpus_file):
    scores = json.loads(geovw("evaluate", model.folder, corpus_file, "--split", "test", "--json").stdout)
    assert {name: scores[name] for name in model.metrics["test"]} == model.metrics["test"]


def test_calibrate_refuses_too_few_rows(model_folder, tmp_path):
    documents(5).to_csv(tmp_path / "few.csv", index=False)
    done = geovw("calibrate", model_folder, tmp_path / "few.csv", "-o", tmp_path / "new", status=1)
    assert "few.csv: 5 documents are too few" in done.stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "baem=3"], "'beam'"),
        (["--preset", "ful"], "'full'"),
        (["--preset", "hierlr", "--set", "grid=kd", "--set", "size=10", "--set", "depth=4"], "shrinks"),
    ],
)
def test_impossible_settings_are_refused_before_any_job(corpus_file, tmp_path, arguments, message):
    assert message in geovw("train", corpus_file, "-o", tmp_path / "model", *arguments, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_train_stops_on_swapped_coordinates(tmp_path):
    documents(100).rename(columns={"lat": "lon", "lon": "lat"}).to_csv(tmp_path / "swapped.csv", index=False)
    message = geovw("train", tmp_path / "swapped.csv", "-o", tmp_path / "model", status=1).stderr.splitlines()[-1]
    assert "swapped.csv" in message
    assert "swapped" in message.replace("swapped.csv", "")
    assert not (tmp_path / "model").exists()


def test_wnut_submissions_are_written_and_scored(model_folder, tmp_path):
    tweets = [{"hashed_tweet_id": f"{n:032x}", "text": text} for n, text in enumerate(["sushi shrine", "tango steak"])]
    gold = [{"hashed_tweet_id": tweet["hashed_tweet_id"], "city": "x", "lat": 35.02, "lon": 135.75} for tweet in tweets]
    for name, records in (("tweets.json", tweets), ("gold.json", gold)):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    geovw("wnut", "submit", model_folder, "tweets.json", "--level", "tweet", "-o", "run.json", cwd=tmp_path)
    assert pd.read_json(tmp_path / "run.json", lines=True).city.str[-2:].tolist() == ["jp", "ar"]
    assert "run.json" in geovw("wnut", "score", "run.json", "gold.json", cwd=tmp_path).stdout
