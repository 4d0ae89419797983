"""Real Snakemake runs: what they find, and what they repeat when something changes."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import geovw as library
from geovw.runtime.files import read_json
from tests.world import REPOSITORY, documents, geovw, training, write_study

RESULT = "results/world/hierlr/kd-400/sf4-d2"
EXPERIMENT = {"grid": "kd", "size": 400, "sf": 4, "depth": 2}
TRAINING = {"shard", "fit", "result"}


def study(folder, **settings):
    write_study(folder, {"world": "my world.csv"}, {"hierlr": EXPERIMENT | settings}, batches=1)


def rules_run(folder, result=RESULT, *more):
    done = geovw("run", f"{result}/metrics.json", "--cores", 2, *more, cwd=folder)
    return re.findall(r"^(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study")
    documents().to_csv(folder / "my world.csv", index=False)
    study(folder)
    rules_run(folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study", symlinks=True)


def test_a_run_lands_in_the_accuracy_band_and_is_not_repeated(finished):
    assert 80 < read_json(finished / RESULT / "metrics.json")["test"]["acc161"] < 95
    assert not list(finished.glob("work/*/shard/*/*/*.vw"))
    assert rules_run(finished) == []


def test_another_sf_by_its_path_shares_the_tokens_and_the_root(copy):
    assert sorted(rules_run(copy, RESULT.replace("sf4", "sf6"))) == ["fit", "grid", "result", "shard"]
    assert library.load(copy / RESULT.replace("sf4", "sf6") / "model").settings["sf"] == 6


def test_another_beam_trains_nothing(copy):
    study(copy, beam=1)
    assert rules_run(copy) == ["result"]
    assert library.load(copy / RESULT / "model").settings["beam"] == 1


def test_another_feature_setting_trains_again_from_the_same_tokens(copy):
    study(copy, bigrams=False)
    assert set(rules_run(copy, RESULT, "--dry-run")) == {"vocabulary", "vectors", *TRAINING}


def test_a_corpus_replaced_by_an_older_file_is_read_again(copy):
    documents(seed=1).to_csv(copy / "my world.csv", index=False)
    os.utime(copy / "my world.csv", (0, 0))
    assert {"read", "tokens", "grid", *TRAINING} <= set(rules_run(copy, RESULT, "--dry-run"))


@pytest.mark.parametrize(("module", "is_stale"), [("features/vectors.py", True), ("report/page.py", False)])
def test_changed_code_leaves_nothing_stale(copy, tmp_path, module, is_stale):
    shutil.copytree(REPOSITORY / "geovw", tmp_path / "code" / "geovw")
    with (tmp_path / "code" / "geovw" / module).open("a") as file:
        file.write("# changed\n")
    command = [sys.executable, "-m", "snakemake", "-s", REPOSITORY / "Snakefile", "-n", f"{RESULT}/metrics.json"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "code")}
    plan = subprocess.check_output(command, cwd=copy, env=environment, text=True, stderr=subprocess.STDOUT)
    assert ("rule fit:" in plan) == is_stale


def test_a_mistyped_setting_stops_the_study_before_any_job(tmp_path):
    study(tmp_path, pases=3)
    assert "'passes'" in geovw("run", cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "work").exists()


def test_one_core_gives_the_very_model_that_two_threads_do(corpus_file, model, tmp_path):
    geovw(*training(corpus_file, tmp_path / "one core", "--cores", 1, "--set", "batches=2"))
    assert library.load(tmp_path / "one core").id == model.id
    assert [path.name for path in tmp_path.iterdir()] == ["one core"]


def test_two_cores_do_too_and_bad_rows_are_reported(corpus_file, model, tmp_path):
    (tmp_path / "world.csv").write_text(corpus_file.read_text() + "x,lost,,\ny,lost,95,0\n")
    done = geovw(*training(tmp_path / "world.csv", tmp_path / "model", "--cores", 2))
    assert library.load(tmp_path / "model").id == model.id
    assert library.load(tmp_path / "model").metrics["dev"]["n_dropped"] == 2
    assert re.search(r"world\.csv.*1,?203", done.stderr)
