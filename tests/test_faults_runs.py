"""Runs that are killed, collide, or meet damaged files of their own."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest

from geovw import GeovwError, load, train
from geovw.pipeline.running import run
from geovw.pipeline.task import Task
from tests import saboteur
from tests.saboteur import entries, stage_of
from tests.world import command, documents, drafts, geovw, jobs_in, run_here, training, write_study


def stages_in(run):
    return {step.parent.parent.name for step in run.glob("work/*/*/*/step.json")}


def cut_short(folder):
    largest = max(folder.glob("[!.]*"), key=lambda path: path.stat().st_size)
    os.truncate(largest, largest.stat().st_size // 2)
    return largest


@contextmanager
def paused(arguments, folder):
    """A process whose first job stands still, half done, and a function that lets the job go on."""
    os.mkfifo(pipe := folder / "pipe")
    environment = saboteur.environment(folder, saboteur.pause_first_job, folder / "journal", pipe)
    with subprocess.Popen(arguments, cwd=folder, env=environment, start_new_session=True) as process:
        try:
            while not entries(folder / "journal", "paused"):
                assert process.poll() is None
                time.sleep(0.05)
            yield process, lambda: pipe.write_bytes(b"")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_run_killed_in_each_stage_gives_the_same_model_and_repeats_no_job(corpus_file, model, tmp_path):
    journal, run = tmp_path / "journal", tmp_path / "work/run"
    environment = saboteur.environment(tmp_path, saboteur.kill_group_once_in_each_stage, journal)
    arguments = command(*training(corpus_file, tmp_path / "model", "--cores", 1, "--workdir", run.parent))
    for n_kills in itertools.count():
        done = subprocess.run(arguments, env=environment, start_new_session=True, capture_output=True, text=True)
        if done.returncode != -signal.SIGKILL:
            break
        assert len(entries(journal, "killed")) == n_kills + 1
        assert not (tmp_path / "model").exists()

    assert done.returncode == 0, done.stderr
    assert n_kills > 3
    assert {stage_of(job) for job in entries(journal, "killed")} == stages_in(run)
    finished = entries(journal, "finished")
    assert {stage_of(job) for job in finished} == stages_in(run)
    assert len(finished) == len(set(finished))
    assert (load(tmp_path / "model").id, load(tmp_path / "model").metrics) == (model.id, model.metrics)
    (predictions,) = run.glob("results/**/predictions.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(predictions), pd.read_parquet(model.folder.parent / predictions.name))
    assert not drafts(tmp_path)


@pytest.mark.parametrize("kind", ["train", "run"])
def test_a_second_run_in_one_folder_is_refused_and_the_first_finishes(kind, corpus_file, tmp_path):
    write_study(tmp_path, {"world": str(corpus_file)}, {"nb": None})
    metrics = "results/world/nb/kd-auto/sf1-d1/metrics.json"
    arguments = ["run", metrics] if kind == "run" else ["train", corpus_file, "-o", "model", "--preset", "nb"]
    with paused(command(*arguments), tmp_path) as (first, go_on):
        assert "another run is working here" in geovw(*arguments, status=1, cwd=tmp_path).stderr
        go_on()
        assert first.wait() == 0
    assert (tmp_path / (metrics if kind == "run" else "model/model.json")).exists()
    assert not (tmp_path / "model.work").exists()


def test_snakemake_goes_on_after_a_kill_without_being_unlocked(corpus_file, tmp_path):
    write_study(tmp_path, {"world": str(corpus_file)}, {"nb": None})
    arguments = ["run", "results/world/nb/kd-auto/sf1-d1/metrics.json"]
    with paused(command(*arguments), tmp_path) as (first, _):
        os.killpg(first.pid, signal.SIGKILL)
    geovw(*arguments, cwd=tmp_path)
    assert not drafts(tmp_path)


def test_a_job_waits_for_the_same_job_of_a_killed_run(corpus_file, tmp_path):
    run_here(tmp_path, corpus_file, "nb")
    (job,) = (path.relative_to(tmp_path) for path in tmp_path.glob("work/*/read/*/0"))
    arguments = [sys.executable, "-m", "geovw.pipeline", "read", "--job", job]
    with paused(arguments, tmp_path) as (first, go_on), subprocess.Popen(arguments, cwd=tmp_path) as second:
        # Linux lists a process that waits for a lock. Without the lock, the second would end and spoil the first.
        while second.poll() is None and f" {second.pid} " not in Path("/proc/locks").read_text():
            time.sleep(0.05)
        go_on()
        assert (first.wait(), second.wait()) == (0, 0)
    assert not drafts(tmp_path)


def test_no_job_uses_a_file_that_was_cut_short(corpus_file, tmp_path, monkeypatch):
    (original := tmp_path / "original").mkdir()
    run_here(original, corpus_file, "full")
    monkeypatch.chdir(original)
    jobs = list(map(Task, jobs_in(original)))
    cases = [(job, folder) for job in jobs for folder in job.inputs]
    # The tokeniser reads the text from where the corpus's own inputs left it.
    cases += [(job, Task(job.folder("corpus")).inputs[0]) for job in jobs if "corpus" in job.needs]
    assert {stage_of(folder) for _, folder in cases} == stages_in(original) - {"result"}
    for job, folder in cases:
        monkeypatch.chdir(shutil.copytree(original / "work", tmp_path / "copy/work").parent)
        damaged = cut_short(folder)
        with pytest.raises(GeovwError, match=f"{damaged}: the file has .* Run the same command again"):
            run(job.stage, job)
        assert not folder.exists()
        shutil.rmtree(tmp_path / "copy/work")


def test_training_again_mends_a_damaged_model_and_repeats_only_the_last_job(tmp_path):
    """The documents are a DataFrame, which has to be written to the work folder on every call."""
    frame, options = documents(120), {"preset": "nb", "workdir": tmp_path / "work", "quiet": True}
    first = train(frame, tmp_path / "model", **options)
    damaged = cut_short(first.arrays)
    with pytest.raises(GeovwError, match=damaged.name):
        load(tmp_path / "model")
    made = {job: (tmp_path / "work/run" / job).stat().st_mtime_ns for job in jobs_in(tmp_path / "work/run")}
    assert train(frame, tmp_path / "model", **options).id == first.id
    repeated = [job for job, when in made.items() if (tmp_path / "work/run" / job).stat().st_mtime_ns != when]
    assert list(map(stage_of, repeated)) == ["result"]


def test_training_again_in_one_folder_sees_that_the_documents_changed(tmp_path):
    options = {"preset": "nb", "workdir": tmp_path / "work", "quiet": True}
    assert len({train(documents(120, seed), tmp_path / "model", **options).id for seed in (0, 1)}) == 2
