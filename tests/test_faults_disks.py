"""A disk that fills up, and an installation and a home that cannot be written. These need Linux's private mounts."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from geovw import GeovwError, load
from geovw.runtime.files import atomic_write, cache_folder
from geovw.runtime.store import publish
from tests.world import REPOSITORY, command, drafts, training


class PrivateMounts:
    """Mounts that only the commands given to `run` can see, and that end with the test."""

    def __init__(self, holder_pid):
        self._enter = ["nsenter", "--target", str(holder_pid), "--user", "--mount", "--preserve-credentials"]
        self._root = Path(f"/proc/{holder_pid}/root")

    def run(self, *arguments, **options):
        return subprocess.run([*self._enter, *map(str, arguments)], capture_output=True, text=True, **options)

    def mount(self, *arguments):
        self.run("mount", *arguments, check=True)

    def from_outside(self, path):
        return self._root / path.relative_to("/")


@pytest.fixture
def mounts():
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("This system does not allow private mounts.")
    with subprocess.Popen([*unshare, "sh", "-c", "echo; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield PrivateMounts(holder.pid)


def test_a_full_work_disk_is_named_and_the_run_goes_on_when_there_is_room(corpus_file, model, mounts, tmp_path):
    (disk := tmp_path / "small disk").mkdir()
    mounts.mount("-t", "tmpfs", "none", disk)
    arguments = command(*training(corpus_file, tmp_path / "model", "--workdir", disk / "work", "--cores", 1))
    for size in ["32k", "512k", "2m"]:
        mounts.mount("-o", f"remount,size={size}", disk)
        done = mounts.run(*arguments)
        assert done.returncode == 1
        assert f"geovw: error: {disk}" in done.stderr
        assert re.search("No space left on device|disk full", done.stderr)
        assert "Traceback" not in done.stderr
        assert not (tmp_path / "model").exists()
    mounts.mount("-o", "remount,size=500m", disk)
    done = mounts.run(*arguments)
    assert done.returncode == 0, done.stderr
    assert load(tmp_path / "model").id == model.id
    assert not drafts(mounts.from_outside(disk))


def test_a_full_disk_is_named_when_the_writer_does_not_name_it(mounts, tmp_path):
    mounts.mount("-t", "tmpfs", "-o", "size=128k", "none", tmp_path)
    target = mounts.from_outside(tmp_path / "output")
    with pytest.raises(GeovwError, match="Bad input"), atomic_write(target) as draft:
        raise GeovwError("Bad input.")
    with pytest.raises(GeovwError, match="output: cannot be written: No space left"), atomic_write(target) as draft:
        draft.write_bytes(bytes(128 * 1024))
        raise GeovwError("Failed to write example.")
    assert not list(target.parent.iterdir())


def test_a_full_model_disk_keeps_the_old_model(corpus_file, model, mounts, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounts.mount("-t", "tmpfs", "none", disk)
    outside = Path(shutil.copytree(model.folder, mounts.from_outside(disk / "model")))
    before = sorted(outside.rglob("*"))
    mounts.mount("-o", f"remount,size={shutil.disk_usage(outside).used + 16_384}", disk)
    with pytest.raises(GeovwError, match=f"{outside}.*No space left on device"):
        publish(model.arrays, model.manifest | {"settings": {}}, outside, keep=True)
    done = mounts.run(*command("calibrate", model.folder, corpus_file, "-o", disk / "model"))
    assert done.stderr.startswith(f"geovw: error: {disk}")
    assert done.stderr.endswith(": No space left on device.\n")
    assert not drafts(outside.parent)
    assert sorted(outside.rglob("*")) == before
    assert load(outside).id == model.id


def test_it_trains_and_predicts_from_a_read_only_installation_and_home(corpus_file, model, mounts, tmp_path):
    home, temporary = tmp_path / "home", tmp_path / "tmp"
    home.mkdir()
    # Code that is compiled already spares the test a minute. The towns are left out, to be written there.
    fallback = temporary / "geovw-0"
    shutil.copytree(cache_folder() / "compiled", fallback / "compiled", ignore=shutil.ignore_patterns("*.tmp*"))
    for folder in (REPOSITORY, sys.prefix, home):
        mounts.mount("--bind", "-o", "ro", folder, folder)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "GEOVW_"))}
    environment |= {"HOME": str(home), "TMPDIR": str(temporary)}
    assert mounts.run("touch", home / "file").returncode

    done = mounts.run(*command("train", corpus_file, "-o", tmp_path / "model", "--preset", "hierlr"), env=environment)
    assert done.returncode == 0, done.stderr
    assert list(fallback.glob("places-*"))
    mounts.mount("--bind", "-o", "ro", tmp_path / "model", tmp_path / "model")
    done = mounts.run(*command("predict", tmp_path / "model", "--text", "fjord herring"), env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    assert "NO" in done.stdout
