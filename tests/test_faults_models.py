"""Replacing a model, and model folders that are damaged or are something else."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from geovw import GeovwError, load
from geovw.runtime import checksums, store
from tests.world import REPOSITORY, documents, geovw

PUBLISH_UNTIL_KILLED = """
import sys
from pathlib import Path
from geovw.runtime.store import publish
from tests.saboteur import kill_at_change
kill_at_change(sys.argv[1])
publish(Path(sys.argv[2]), {"settings": {}}, Path(sys.argv[3]), keep=True)
"""


class Pair(NamedTuple):
    first: np.ndarray
    second: np.ndarray


def parts(folder, value):
    store.save(folder / f"parts-{value}", "pair", Pair(np.full(9, value), np.full(9, value)))
    return folder / f"parts-{value}"


def publish(arrays, folder):
    store.publish(arrays, {"settings": {}}, folder, keep=True)


def value_in(folder):
    """The one number that a whole model holds. A mixture of two models has two."""
    (value,) = np.unique(store.load(store.open_model(folder)[1], "pair", Pair))
    return value


def listing(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("old", [None, 1, 2], ids=["first model", "another model", "the same model"])
def test_a_kill_at_any_moment_of_saving_leaves_the_old_model_or_the_new(old, tmp_path):
    new = parts(tmp_path, 2)
    publish(new, tmp_path / "clean")
    for moment in itertools.count(1):
        folder = tmp_path / f"model-{moment}"
        if old:
            publish(parts(tmp_path / "old", old), folder)
        done = subprocess.run([sys.executable, "-c", PUBLISH_UNTIL_KILLED, str(moment), new, folder], cwd=REPOSITORY)
        if done.returncode == 0:
            break
        assert done.returncode == -signal.SIGKILL
        if old or store.is_model(folder):
            assert value_in(folder) in (old, 2)
        publish(new, folder)
        assert listing(folder) == listing(tmp_path / "clean")
    assert moment > 5


def test_writers_of_one_folder_take_turns(tmp_path):
    models = [parts(tmp_path, value) for value in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(publish, models * 10, itertools.repeat(tmp_path / "model")))
    assert value_in(tmp_path / "model") in range(4)
    assert len(list((tmp_path / "model").glob("arrays-*"))) == 1


def test_an_open_model_keeps_its_answers_through_a_failed_and_a_finished_retraining(model_folder, tmp_path):
    folder = Path(shutil.copytree(model_folder, tmp_path / "model"))
    texts, old = documents(50, seed=1)["text"], load(folder)
    expected = load(model_folder).predict(texts)

    documents(120).drop(columns="lat").to_csv(tmp_path / "corpus.csv")
    geovw("train", tmp_path / "corpus.csv", "-o", folder, "--preset", "nb", status=1)
    assert listing(folder) == listing(model_folder)

    documents(120).to_csv(tmp_path / "corpus.csv")
    geovw("train", tmp_path / "corpus.csv", "-o", folder, "--preset", "nb")
    assert load(folder).id != old.id
    assert not old.arrays.exists()
    pd.testing.assert_frame_equal(old.predict(texts), expected)


def test_any_file_of_a_model_that_is_cut_short_or_missing_is_named(model_folder, tmp_path):
    folder = Path(shutil.copytree(model_folder, tmp_path / "model"))
    for path in [folder / "model.json", *folder.glob("arrays-*/*")]:
        content = path.read_bytes()
        os.truncate(path, len(content) - 2)
        with pytest.raises(GeovwError, match=path.name):
            load(folder)
        path.unlink()
        with pytest.raises(GeovwError, match=path.name):
            load(folder)
        path.write_bytes(content)
    os.truncate(path, 0)
    assert str(path) in geovw("predict", folder, "--text", "fjord", status=1).stderr


def flip(path, bit):
    with path.open("r+b") as file:
        file.seek(bit // 8)
        changed = bytes([file.read(1)[0] ^ (1 << bit % 8)])
        file.seek(bit // 8)
        file.write(changed)


@pytest.mark.parametrize("released", [False, True])
def test_a_flipped_bit_in_any_array_is_named_as_damage(model_folder, tmp_path, released):
    original = REPOSITORY / "tests/models/format-1/full" if released else model_folder
    folder, random = Path(shutil.copytree(original, tmp_path / "model")), np.random.default_rng(0)
    for path in sorted(folder.glob("arrays-*/*")):
        flip(path, bit := int(random.integers(8 * path.stat().st_size)))
        with pytest.raises(GeovwError, match=f"{folder if released else path}: it is damaged"):
            load(folder)
        flip(path, bit)
    assert load(folder).id == load(original).id


def test_a_flipped_bit_in_the_manifest_never_changes_a_model(tmp_path):
    store.publish(parts(tmp_path, 1), {"settings": {"beam": 3}, "centre": [1.5, 2]}, folder := tmp_path / "model")
    path, (saved, _) = folder / "model.json", store.open_model(folder)
    for bit in range(0, 8 * path.stat().st_size, 3):
        flip(path, bit)
        with suppress(GeovwError):
            manifest, _ = store.open_model(folder)
            assert all(manifest[key] == saved[key] for key in saved.keys() - {"checksum"})
        flip(path, bit)


def test_a_copy_is_verified_once_and_again_after_a_write(tmp_path, monkeypatch):
    publish(parts(tmp_path, 1), folder := tmp_path / "model")
    read, checksum = [], checksums.file_checksum
    monkeypatch.setattr(checksums, "file_checksum", lambda path: read.append(path) or checksum(path))
    monkeypatch.setattr(checksums, "_SETTLED_AFTER_S", 0.02)
    time.sleep(0.05)
    assert [value_in(folder), value_in(folder), len(read)] == [1, 1, 2]
    before = read[0].stat()
    flip(read[0], 8 * before.st_size - 1)
    os.utime(read[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(GeovwError, match="damaged"):
        value_in(folder)


def test_a_model_with_a_damaged_manifest_can_be_replaced(tmp_path):
    publish(parts(tmp_path, 1), tmp_path / "model")
    os.truncate(tmp_path / "model/model.json", 10)
    publish(parts(tmp_path, 2), tmp_path / "model")
    assert value_in(tmp_path / "model") == 2


@pytest.mark.parametrize(
    ("theirs", "options", "cause"),
    [
        ("model", [], "is not a geovw model"),
        ("model/thesis.tex", [], "is not a geovw model"),
        ("model/model.json", [], "is not a geovw model"),
        ("model.work/thesis.tex", [], "files that are not geovw's"),
        ("model.vw/thesis.tex", ["--set", "keep_vw=true"], "something other than VW's files"),
        ("thesis.tex", ["--workdir", "model/work"], "need separate folders"),
    ],
)
def test_training_never_overwrites_what_is_not_a_model(theirs, options, cause, corpus_file, tmp_path):
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text('{"format": "layers-model"}')
    before = listing(tmp_path)
    assert cause in geovw("train", corpus_file, "-o", "model", *options, status=1, cwd=tmp_path).stderr
    assert listing(tmp_path) == before
