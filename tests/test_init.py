"""Starting a study of one's own: `geovw init`, `geovw run`'s defaults, and the workflow as a module."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from geovw import GeovwError
from geovw.pipeline import arguments
from geovw.pipeline.launch import bundled
from geovw.pipeline.study import Study
from tests.world import REPOSITORY, geovw


def study_in(text):
    return Study(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("file", "name"), [("my posts: #1.csv.gz", "my-posts-1"), ("2024.csv", "2024"), ("東京.tsv", "corpus")]
)
def test_init_writes_a_valid_study_of_the_file(file, name, tmp_path):
    (tmp_path / file).touch()
    geovw("init", file, cwd=tmp_path)
    assert study_in((tmp_path / "config.yaml").read_text()).corpora[name].source == (file,)
    assert yaml.safe_load((tmp_path / "profiles/slurm/config.yaml").read_text())["executor"] == "slurm"


def test_every_commented_setting_is_valid(tmp_path):
    geovw("init", cwd=tmp_path)
    text = re.sub(r"^( *)# (?=[a-z_]+: )", r"\1", (tmp_path / "config.yaml").read_text(), flags=re.MULTILINE)
    study = study_in(text)
    assert study.corpora["airports"].text_column == "message"
    assert "tuned" in study.entries.experiments


def test_init_overwrites_nothing(corpus_file, tmp_path):
    geovw("init", cwd=tmp_path)
    edited = [tmp_path / "config.yaml", tmp_path / "profiles/slurm/config.yaml"]
    for path in edited:
        path.write_text("mine")
    assert "will not be overwritten" in geovw("init", corpus_file, cwd=tmp_path, status=1).stderr
    assert "Kept profiles/slurm" in geovw("init", cwd=tmp_path).stderr
    geovw("init", "--cluster", "generic", cwd=tmp_path)
    assert [path.read_text() for path in edited] == ["mine", "mine"]
    assert os.access(tmp_path / "profiles/generic/status.sh", os.X_OK)


def test_init_writes_nothing_for_a_missing_file(tmp_path):
    assert "posts.csv: there is no such file" in geovw("init", "posts.csv", cwd=tmp_path, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_run_takes_the_built_in_study_only_where_there_is_no_other(corpus_file, tmp_path):
    assert "results/airports/" in geovw("run", "--dry-run", cwd=tmp_path).stdout
    geovw("init", corpus_file, cwd=tmp_path)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    planned = geovw("run", "--dry-run", "--directory", tmp_path, cwd=elsewhere).stdout
    assert "results/world/" in planned
    assert "airports" not in planned


def test_a_cluster_profile_is_the_users_own_or_else_the_bundled_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "site"))
    monkeypatch.setattr(arguments, "find_spec", lambda plugin: None)
    with pytest.raises(GeovwError, match="pip install snakemake-executor-plugin-slurm"):
        arguments.completed(["--profile", "slurm"])
    assert arguments.completed(["--profile", "theirs"])[1] == "theirs"

    monkeypatch.setattr(arguments, "find_spec", lambda plugin: plugin)
    for expected in [bundled("profiles/slurm"), tmp_path / "settings/snakemake/slurm", Path("profiles/slurm")]:
        expected.mkdir(parents=True, exist_ok=True)
        for typed in (["--profile", "slurm"], ["--profile=profiles/slurm"]):
            assert arguments.completed(typed)[:2] == ["--profile", str(expected)]


@pytest.mark.parametrize(("sacct", "asks_squeue"), [("true", False), ("echo accounting storage is disabled >&2", True)])
def test_slurms_jobs_are_followed_with_squeue_only_where_it_keeps_no_accounts(
    sacct, asks_squeue, tmp_path, monkeypatch
):
    (tmp_path / "sacct").write_text(f"#!/bin/sh\n{sacct}\n")
    (tmp_path / "sacct").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(arguments, "find_spec", lambda plugin: plugin)
    assert ("squeue" in arguments.completed(["--profile", "slurm"])) == asks_squeue


def test_the_manuals_workflow_imports_this_one_as_a_module(corpus_file, tmp_path):
    (snakefile,) = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/cluster.md").read_text(), re.DOTALL)
    (tmp_path / "Snakefile").write_text(snakefile)
    (tmp_path / "posts.csv").symlink_to(corpus_file)
    command = [sys.executable, "-m", "snakemake", "--cores", "2"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len((tmp_path / "located.csv").read_text().splitlines()) == len(corpus_file.read_text().splitlines())
    # This fills in the commands of the rules that did not run.
    done = subprocess.run([*command, "geovw_all", "--dry-run", "-p"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
