"""The cluster profiles on a real Slurm. Opt-in: `make test-slurm`."""

import os
import subprocess
from pathlib import Path

import pytest

from geovw import load
from tests import saboteur
from tests.world import command, geovw, jobs_in, run_here, write_study

pytestmark = pytest.mark.skipif(not os.environ.get("GEOVW_TEST_SLURM"), reason="Run it with `make test-slurm`.")
CLUSTER = Path(__file__).with_name("cluster.sh")

THEN_LIST_JOBS = '"$@" >&2 && squeue --noheader --states all --sort i --format "%T %m"'


@pytest.mark.parametrize(("profile", "preset"), [("slurm", "full"), ("generic", "nb")])
def test_a_cluster_gives_the_local_result_and_retries_with_twice_the_memory(profile, preset, corpus_file, tmp_path):
    (folder := tmp_path / "a study").mkdir()
    write_study(folder, {"world": str(corpus_file)}, {preset: None})
    if profile == "generic":  # One is the user's copy, and the other the bundled profile.
        geovw("init", "--cluster", profile, cwd=folder)
    environment = saboteur.environment(tmp_path, saboteur.kill_first_job, tmp_path / "journal")
    arguments = [CLUSTER, "sh", "-c", THEN_LIST_JOBS, "sh", *command("run", "--profile", profile)]
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    (result,) = map(load, folder.glob("results/world/*/*/*/model"))
    local = load(run_here(tmp_path, corpus_file, preset) / "model")
    assert (result.id, result.metrics) == (local.id, local.metrics)
    states, memory = zip(*map(str.split, done.stdout.splitlines()), strict=True)
    assert states[0] == "FAILED"
    assert states.count("COMPLETED") == len(states) - 1 >= len(jobs_in(folder))
    assert int(memory[1].removesuffix("M")) == 2 * int(memory[0].removesuffix("M"))
