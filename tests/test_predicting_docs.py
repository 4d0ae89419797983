"""The examples of docs/predicting.md, run from its own text."""

import io

import pandas as pd
import pyarrow as pa
import pytest

from geovw.geo.sphere import distance_km
from geovw.model.prediction import Prediction
from tests.doc_examples import geovw_here, run_examples
from tests.world import documents

PAGE = "docs/predicting.md"


def share_near(answers, gold):
    return (distance_km(answers.to_numpy(float), gold[["lat", "lon"]].to_numpy()) < 161).mean()


def test_predicting(model_folder, tmp_path):
    (tmp_path / "model").symlink_to(model_folder)
    (tmp_path / "lines.txt").write_text("kava reef\nalpaca inca\n")
    posts = documents(40, seed=2).assign(date="2024-01-31")
    posts.to_csv(tmp_path / "posts.csv", index=False)
    done = run_examples(PAGE, "Predicting", tmp_path)
    assert pd.read_csv(io.StringIO(done.printed[3]))["country"].tolist() == ["FJ", "PE"]
    assert pd.read_csv(io.StringIO(done.printed[0]))["country_name"].tolist() == ["New Zealand"]
    answers = pd.read_excel(tmp_path / "answers.xlsx", engine="openpyxl")
    assert answers[["id", "text", "date"]].equals(posts[["id", "text", "date"]])
    assert share_near(answers[["lat", "lon"]], posts) > 0.75
    assert {"lat_3", "words"} <= set(done.names["answers"])


def test_texts_from_one_area(tmp_path):
    towns = ["Houston", "Dallas", "Austin", "Waco", "Tyler", "Denton", "Lubbock", "Abilene"]
    texts = [f"A church in {town}, Texas" for town in towns] * 5 + ["A good day"] * 10
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "markers.csv", index=False)
    alone = geovw_here("predict", "world", tmp_path / "markers.csv")
    assert "--together" in alone.stderr
    run_examples(PAGE, "Texts from one area", tmp_path)
    assert (
        set(pd.read_csv(tmp_path / "answers.csv")["admin1"])
        == {"TX"}
        != set(pd.read_csv(io.StringIO(alone.stdout))["admin1"])
    )
    assert "--together" not in geovw_here("predict", "world", tmp_path / "markers.csv", "--together").stderr


def test_a_collection_streams_to_the_answers_that_it_gets_whole(model):
    posts = documents(600, seed=6)[::12]
    posts.loc[posts.index[::3], "text"] = "a good day"
    batches = iter(pa.Table.from_pandas(posts).to_batches(7))
    streamed = pa.concat_tables(Prediction(model, together=True).over(pa.table(batch) for batch in batches))
    whole = model.predict(posts, together=True)
    assert (
        streamed["confidence"].to_pylist()
        == whole["confidence"].tolist()
        != model.predict(posts)["confidence"].tolist()
    )


def test_at_a_citys_scale(model, tmp_path):
    (tmp_path / "model").symlink_to(model.folder)
    (posts := documents(60, seed=2)).to_csv(tmp_path / "posts.csv", index=False)
    run_examples(PAGE, "At a city's scale", tmp_path)
    confidence = pd.read_csv(tmp_path / "answers.csv")["confidence"]
    assert confidence.tolist() == model.predict(posts, near_km=5)["confidence"].tolist()
    assert confidence.mean() < model.predict(posts)["confidence"].mean() / 2


def test_filling_in_a_sheet(tmp_path):
    gold = documents(600)
    sheet = gold.set_axis(["occurrenceID", "locality", "decimalLatitude", "decimalLongitude"], axis=1)
    is_blank = sheet.index % 5 > 1
    sheet.loc[is_blank, ["decimalLatitude", "decimalLongitude"]] = None
    sheet.assign(description="a beetle").to_excel(tmp_path / "specimens.xlsx", index=False)
    run_examples(PAGE, "Filling in a sheet", tmp_path)
    filled = pd.read_excel(tmp_path / "filled.xlsx", engine="openpyxl")
    is_filled = filled["geovw_filled"].notna()
    pd.testing.assert_frame_equal(filled.loc[~is_filled, list(sheet)], sheet[~is_filled])
    assert is_filled[is_blank].mean() > 0.75
    is_telling = is_filled & (gold["text"].str.split().str.len() > 4)
    assert share_near(filled.loc[is_telling, ["decimalLatitude", "decimalLongitude"]], gold[is_telling]) > 0.95


def test_tables_in_python(tmp_path):
    geopandas, _ = pytest.importorskip("geopandas"), pytest.importorskip("polars")
    sites, posts = documents(400), documents(40, seed=2)
    points = geopandas.points_from_xy(sites["lon"], sites["lat"], crs=4326).to_crs(3857)
    geopandas.GeoDataFrame({"summary": "x", "description": sites["text"]}, geometry=points).to_parquet(
        tmp_path / "sites.parquet"
    )
    pd.DataFrame({"text": "a decoy", "description": posts["text"]}).to_csv(tmp_path / "posts.csv", index=False)
    located = run_examples(PAGE, "Tables in Python", tmp_path).names["located"].to_pandas()
    assert share_near(located[["lat", "lon"]], posts) > 0.75
