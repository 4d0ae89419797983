"""The cluster profiles on a real Slurm. Opt-in: `make test-slurm`."""

import os
import subprocess
from pathlib import Path

import pytest

from geovw import load
from tests import saboteur
from tests.saboteur import entries
from tests.world import command, geovw, jobs_in, write_study

pytestmark = pytest.mark.skipif(not os.environ.get("GEOVW_TEST_SLURM"), reason="Run it with `make test-slurm`.")
CLUSTER = Path(__file__).with_name("cluster.sh")


@pytest.mark.parametrize("profile", ["slurm", "generic"])
def test_a_cluster_makes_the_local_model_and_retries_with_twice_the_memory(profile, corpus_file, model, tmp_path):
    (folder := tmp_path / "a study").mkdir()
    write_study(folder, {"world": str(corpus_file)}, {"full": None})
    if profile == "generic":  # One is the user's copy, and the other the bundled profile.
        geovw("init", "--cluster", profile, cwd=folder)
    environment = saboteur.environment(tmp_path, saboteur.kill_first_slurm_job, tmp_path / "journal")
    arguments = [CLUSTER, *command("run", "--profile", profile, "--seconds-between-status-checks", 1)]
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    (result,) = folder.glob("results/world/full/*/*/model")
    assert (load(result).id, load(result).metrics) == (model.id, model.metrics)
    attempts, (killed,) = entries(tmp_path / "journal", "started"), entries(tmp_path / "journal", "killed")
    assert {attempt.parent for attempt in attempts} >= set(jobs_in(folder))
    first_mb, second_mb = (int(attempt.name) for attempt in attempts if attempt.parent == killed)
    assert second_mb == 2 * first_mb
