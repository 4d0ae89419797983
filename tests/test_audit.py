"""`geovw audit`."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import geovw
from geovw.pipeline.audit import COLUMNS, ranked
from tests.doc_examples import geovw_here, run_examples
from tests.world import documents


def test_the_manuals_example_lists_wrong_points_first(tmp_path):
    rows = documents(600).assign(split="train")
    wrong = rows[rows.text.str.contains("sushi|tango")].index[:10]
    # Each goes to another town, since a mistake that many rows share is learned as a fact.
    rows.loc[wrong, ["lat", "lon"]] = rows[["lat", "lon"]].to_numpy()[wrong + np.arange(1, 11)]
    rows.loc[599, "text"] = ""
    rows.to_csv(tmp_path / "corpus.csv", index=False)
    run_examples("docs/evaluating.md", "Auditing a corpus", tmp_path)
    audit = pd.read_csv(tmp_path / "suspects.csv")
    assert audit.columns.tolist() == [*COLUMNS, "text"]
    given = ["id", "text", "lat", "lon"]
    pd.testing.assert_frame_equal(audit.set_index("id").loc[rows.id].reset_index()[given].fillna(""), rows[given])
    assert set(audit.id[:25]) >= set(rows.id[wrong])
    assert audit.suspicion[:-1].is_monotonic_decreasing
    assert audit.iloc[-1][["predicted_lat", "error_km", "suspicion"]].isna().all()


def test_no_row_is_answered_by_a_model_that_saw_it_or_its_copy():
    rows = documents(60).drop(columns="id").assign(text=[f"{number * 7919:x}q{number}" for number in range(60)])
    rows = pd.concat([rows.sample(frac=1, random_state=0)[["lat", "lon"]].set_axis(rows.index).join(rows.text)] * 3)
    audit = geovw.audit(rows, preset="nb", folds=2)
    assert audit.columns.tolist() == COLUMNS
    assert sorted(audit.id.astype(int)) == list(range(180))
    assert (audit.error_km < 161).mean() < 0.3


def test_a_sure_miss_is_more_suspect_than_a_vague_one_or_a_near_one():
    rows = {"id": ["vague", "near", "sure"], "lat": [0.0, 40.0, -40.0], "lon": [1.0, 50.0, 100.0]}
    rows |= {"error_km": [5000.0, 20.0, 2000.0], "radius_km": [9000.0, 0.1, 30.0]}
    assert ranked(pa.table(rows))["id"][0].as_py() == "sure"


def test_an_audit_is_mapped(tmp_path):
    documents(120).to_csv(tmp_path / "corpus.csv", index=False)
    said = geovw_here("audit", tmp_path / "corpus.csv", "--preset", "nb", "-o", tmp_path / "map.html").stderr
    assert "Audited 120 rows in 3 folds" in said
    assert "corpus.csv" in (tmp_path / "map.html").read_text()


def test_the_corpus_is_not_overwritten(corpus_file):
    with pytest.raises(geovw.GeovwError, match="this is the input"):
        geovw_here("audit", corpus_file, "-o", corpus_file)
