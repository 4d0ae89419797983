"""Real Snakemake runs: what they find, and what they repeat when something changes."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import geovw as library
from geovw.pipeline import staleness
from geovw.runtime.files import read_json, write_json
from tests.world import REPOSITORY, documents, geovw, training, write_study

RESULT = "results/world/hierlr/kd-400/sf4-d2"
EXPERIMENT = {"grid": "kd", "size": 400, "sf": 4, "depth": 2}
TRAINING = {"fit", "result"}


def study(folder, corpus=None, **settings):
    write_study(
        folder, {"world": {"source": "my world.csv"} | (corpus or {})}, {"hierlr": EXPERIMENT | settings}, batches=1
    )


def rules_run(folder, result=RESULT, *more):
    done = geovw("run", f"{result}/metrics.json", "--cores", 2, "--printshellcmds", *more, cwd=folder)
    return re.findall(r"^Job \d+: (\w+)", done.stdout + done.stderr, re.MULTILINE)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study")
    documents().to_csv(folder / "my world.csv", index=False)
    study(folder)
    done = geovw("run", "--cores", 2, "--", f"{RESULT}/metrics.json", cwd=folder)
    (folder / "printed.txt").write_text(done.stderr + done.stdout)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study", symlinks=True)


def test_a_run_lands_in_the_accuracy_band_and_is_not_repeated(finished):
    assert 80 < read_json(finished / RESULT / "metrics.json")["test"]["acc161"] < 95
    assert not list(finished.glob("work/*/fit/*/*/*.vw"))
    assert rules_run(finished) == []


def test_a_run_by_path_prints_its_steps_by_name_and_its_score(finished):
    printed, score = (finished / "printed.txt").read_text(), read_json(finished / RESULT / "metrics.json")["test"]
    assert len(printed.splitlines()) <= 40
    assert "fit for world/hierlr/kd-400/sf4-d2\n" in printed
    assert re.search(f"test: .*{score['acc161']:.1f}", printed)
    assert {path.suffix for path in finished.glob("logs/world/fit/*/*")} == {".log", ".tsv"}


def test_a_failed_job_leaves_its_cause_in_a_log_that_the_console_names(copy):
    (step,) = copy.glob("work/world/result/*/step.json")
    write_json(step, read_json(step) | {"settings": read_json(step)["settings"] | {"beam": "no number"}})
    (copy / RESULT / "metrics.json").unlink()
    printed = geovw("run", f"{RESULT}/metrics.json", cwd=copy, status=1).stderr
    assert "no number" in (copy / re.search(r"Its log is (\S+);", printed)[1]).read_text()


def test_another_size_of_holdout_reads_nothing_again(copy):
    study(copy, {"holdout_max": 50})
    assert set(rules_run(copy, RESULT, "--dry-run")) == {"corpus", "tokens", "features", "grid", *TRAINING}


def test_another_sf_by_its_path_shares_the_tokens_and_the_root(copy):
    assert sorted(rules_run(copy, RESULT.replace("sf4", "sf6"))) == ["fit", "grid", "result"]
    assert library.load(copy / RESULT.replace("sf4", "sf6") / "model").settings["sf"] == 6


def test_another_beam_trains_nothing(copy):
    study(copy, beam=1)
    assert rules_run(copy) == ["result"]
    assert library.load(copy / RESULT / "model").settings["beam"] == 1


def test_another_feature_setting_trains_again_from_the_same_tokens(copy):
    study(copy, bigrams=False)
    assert set(rules_run(copy, RESULT, "--dry-run")) == {"features", *TRAINING}


def test_a_corpus_replaced_by_an_older_file_is_read_again(copy):
    documents(seed=1).to_csv(copy / "my world.csv", index=False)
    os.utime(copy / "my world.csv", (0, 0))
    assert {"read", "tokens", "grid", *TRAINING} <= set(rules_run(copy, RESULT, "--dry-run"))


@pytest.mark.parametrize(
    ("module", "stale"),
    [
        ("features/vectors.py", {"features", *TRAINING}),
        ("grids/kd.py", {"grid", *TRAINING}),
        ("training/vw.py", TRAINING),
        ("evidence/cells.py", {"result"}),
        ("evaluation/wnut.py", set()),
    ],
)
def test_changed_code_repeats_the_steps_that_run_it_and_those_after(copy, tmp_path, module, stale):
    shutil.copytree(REPOSITORY / "geovw", tmp_path / "code" / "geovw")
    with (tmp_path / "code" / "geovw" / module).open("a") as file:
        file.write("# changed\n")
    command = [sys.executable, "-m", "snakemake", "-s", REPOSITORY / "Snakefile", "-n", f"{RESULT}/metrics.json"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "code")}
    plan = subprocess.check_output(command, cwd=copy, env=environment, text=True, stderr=subprocess.STDOUT)
    assert set(re.findall(r"^Job \d+: (\w+)", plan, re.MULTILINE)) == stale


def test_another_version_of_a_library_makes_a_job_stale(monkeypatch):
    before = staleness.stamp([], [])
    monkeypatch.setattr(staleness, "library_versions", lambda: {"vowpalwabbit": "0"})
    assert staleness.stamp([], []) != before


def test_a_mistyped_setting_stops_the_study_before_any_job(tmp_path):
    study(tmp_path, pases=3)
    assert "'passes'" in geovw("run", cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "work").exists()


def test_one_core_gives_the_very_model_that_two_threads_do(corpus_file, model, tmp_path):
    geovw(*training(corpus_file, tmp_path / "one core", "--cores", 1, "--set", "batches=2"))
    assert library.load(tmp_path / "one core").id == model.id
    assert [path.name for path in tmp_path.iterdir()] == ["one core"]


def test_snakemake_which_trains_large_corpora_gives_it_too(corpus_file, model, tmp_path, monkeypatch):
    monkeypatch.setattr("geovw.pipeline.train.MOST_BYTES_IN_ONE_PROCESS", 0)
    trained = library.train(corpus_file, tmp_path / "model", hold_out_test=True, batches=1, workdir=tmp_path / "work")
    assert trained.id == model.id
    assert (tmp_path / "work/run/.snakemake").exists()


def test_two_cores_do_too_and_bad_rows_are_reported(corpus_file, model, tmp_path):
    (tmp_path / "world.csv").write_text(corpus_file.read_text() + "x,lost,,\ny,lost,95,0\n")
    done = geovw(*training(tmp_path / "world.csv", tmp_path / "model", "--cores", 2))
    assert library.load(tmp_path / "model").id == model.id
    assert library.load(tmp_path / "model").metrics["dev"]["n_dropped"] == 2
    assert re.search(r"world\.csv.*1,?203", done.stderr)
