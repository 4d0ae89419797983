"""`geovw.Geolocator`, in scikit-learn and without it."""

import copy
import gc
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import geovw
from tests.doc_examples import run_examples
from tests.world import TOWNS, documents

ROWS = documents(360)
POINTS = ROWS[["lat", "lon"]].to_numpy()


def test_it_fits_scores_and_is_copied_without_scikit_learn(tmp_path):
    fitted = geovw.Geolocator("nb").fit(ROWS[["text"]].assign(split="test"), ROWS[["lon", "lat"]])
    new = documents(120, seed=1)
    assert 0.8 < fitted.score(new.text.tolist(), new[["lat", "lon"]].to_numpy()) < 1
    assert fitted.set_params(near_km=0.01).score(new.text, new[["lat", "lon"]]) < 0.1
    answers, folder, copied = fitted.predict(new.text), fitted.model_.folder, copy.deepcopy(fitted)
    del fitted
    gc.collect()
    assert not folder.exists()
    np.testing.assert_array_equal(copied.predict(new.text.to_numpy()[:, None]), answers)
    code = "import geovw, sys; geovw.Geolocator().get_params(); sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manuals_example(tmp_path):
    search = run_examples("docs/evaluating.md", "scikit-learn", tmp_path, texts=ROWS.text, points=POINTS).names[
        "search"
    ]
    assert search.best_score_ > 0.8
    assert search.predict(["fjord ferry"])[0] == pytest.approx(TOWNS["Bergen"][:2], abs=0.3)
    assert geovw.load(tmp_path / "best").settings["beam"] == search.best_params_["beam"]


def test_it_ends_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), geovw.Geolocator("nb"))
    assert cross_val_score(pipeline, ROWS.text.to_numpy(str), POINTS, cv=2, error_score="raise").min() > 0.8


def test_a_clone_has_the_settings_and_no_model():
    cloned = clone(geovw.Geolocator("text", fields=["home"]).set_params(l2=0.5))
    assert cloned.get_params() == {"preset": "text", "near_km": 161, "cores": None, "fields": ["home"], "l2": 0.5}
    with pytest.raises(geovw.GeovwError, match="not been fitted"):
        cloned.predict(["fjord"])


@pytest.mark.parametrize(
    ("texts", "points", "settings", "message"),
    [
        (ROWS.text, POINTS[:5], {}, r"shape \(360, 2\)"),
        (ROWS.text, [["north", "east"]] * 360, {}, "must be numbers"),
        ("one text", POINTS, {}, "sequence of strings"),
        (ROWS.text, POINTS, {"baem": 3}, "Did you mean 'beam'"),
    ],
)
def test_bad_input_is_named(texts, points, settings, message):
    with pytest.raises(geovw.GeovwError, match=message):
        geovw.Geolocator(**settings).fit(texts, points)
