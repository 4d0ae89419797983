"""What a user is given is whole and on disk, or is said not to be."""

import os
import resource
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from geovw import GeovwError
from geovw.runtime import store
from geovw.runtime.publishing import output_stream, published, scratch_folder
from tests.doc_examples import geovw_here
from tests.test_faults_models import Pair
from tests.world import command, drafts

KILLED_IN_ITS_DRAFT = """
import os, signal, sys
from geovw.cli import main

def kill(event, details):
    if event == "open" and ".draft-" in str(details[0]) and str(details[0]).endswith(".npy"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
main()
"""


def write(target, content):
    with output_stream(target) as stream:
        stream.write(content)


@pytest.fixture
def events(monkeypatch):
    """Each fsync and rename, as the inode that it acted on."""
    found, fsync, replace = [], os.fsync, os.replace
    monkeypatch.setattr(os, "fsync", lambda file: found.append(("sync", os.fstat(file).st_ino)) or fsync(file))
    monkeypatch.setattr(os, "replace", lambda a, b: found.append(("move", Path(a).stat().st_ino)) or replace(a, b))
    return found


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_write_that_the_disk_takes_only_part_of_is_an_error(model_folder, tmp_path, unbuffered):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))

    geovw_here("predict", model_folder, "-", input="fjord\n" * 2)  # Compiled code is too large for the limit.
    with (tmp_path / "answers.csv").open("wb") as file:
        done = subprocess.run(
            command("predict", model_folder, "-"),
            input=b"fjord\n" * 100,
            stdout=file,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=limit_files,
        )
    assert (done.returncode, done.stderr) == (1, b"geovw: error: standard output: cannot be written: File too large.\n")


def test_an_output_is_on_disk_before_it_takes_its_name(tmp_path, events):
    write(tmp_path / "answers.csv", b"new")
    file, folder = (tmp_path / "answers.csv").stat().st_ino, tmp_path.stat().st_ino
    assert events == [("sync", file), ("move", file), ("sync", folder)]


def test_a_models_parts_are_on_disk_before_its_manifest_names_them(tmp_path, events):
    store.save(tmp_path / "parts", "pair", Pair(np.ones(3), np.ones(3)))
    assert not events
    store.publish(tmp_path / "parts", {"settings": {}}, folder := tmp_path / "model")
    (arrays,) = folder.glob("arrays-*")
    switch = events.index(("move", (folder / "model.json").stat().st_ino))
    assert {("sync", path.stat().st_ino) for path in [*arrays.iterdir(), arrays, folder / "model.json"]} <= set(
        events[:switch]
    )
    assert {("sync", path.stat().st_ino) for path in [folder, tmp_path]} <= set(events[switch:])


def test_a_private_file_stays_private_and_a_link_stays_a_link(model_folder, tmp_path):
    (real := tmp_path / "elsewhere" / "real.csv").parent.mkdir()
    real.touch(mode=0o600)
    (link := tmp_path / "answers.csv").symlink_to(real)
    geovw_here("predict", model_folder, "--text", "fjord herring", "-o", link)
    assert link.is_symlink()
    assert (stat.S_IMODE(real.stat().st_mode), '"NO"' in real.read_text()) == (0o600, True)
    with published(link) as draft:
        draft.touch()
        assert stat.S_IMODE(draft.parent.stat().st_mode) & 0o077 == 0


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "answers.csv")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        write(pipe, b"new")
    assert (received.result(), pipe.is_fifo()) == (b"new", True)


def test_a_failure_keeps_the_old_output(tmp_path):
    write(target := tmp_path / "answers.csv", b"old")
    with pytest.raises(GeovwError, match="Bad input"), output_stream(target) as stream:
        stream.write(b"new")
        raise GeovwError("Bad input.")
    with pytest.raises(GeovwError, match=f"{tmp_path}: cannot be written"):
        write(tmp_path, b"new")
    assert (list(tmp_path.iterdir()), target.read_bytes()) == ([target], b"old")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_a_killed_runs_draft_is_removed_and_a_live_ones_is_not(model_folder, tmp_path, ending):
    with subprocess.Popen(
        command("predict", model_folder, "-", "-o", tmp_path / "a.csv"), stdin=subprocess.PIPE
    ) as run:
        while not list(tmp_path.glob(".draft-*/a.csv")):
            assert run.poll() is None
            time.sleep(0.05)
        write(tmp_path / "a.csv", b"meanwhile")
        assert drafts(tmp_path)
        run.send_signal(ending)
        assert run.wait() == -ending
    assert bool(drafts(tmp_path)) == (ending == signal.SIGKILL)
    write(tmp_path / "b.csv", b"next")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


def test_the_next_calibration_removes_what_a_killed_one_left(model_folder, corpus_file, tmp_path):
    arguments = ["calibrate", str(model_folder), str(corpus_file), "-o", str(tmp_path / "new")]
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_ITS_DRAFT, *arguments])
    assert (killed.returncode, bool(drafts(tmp_path))) == (-signal.SIGKILL, True)
    geovw_here(*arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def test_another_machines_draft_is_left_unless_it_is_of_the_same_output(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / f".draft-0123abcd-{name}").touch()
    with scratch_folder(tmp_path / "a.csv"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [".draft-0123abcd-b.csv"]
