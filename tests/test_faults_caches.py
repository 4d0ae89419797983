"""What geovw compiles for itself is safe from parallel jobs, and goes stale with the code that made it."""

import os
import subprocess
import sys

import pytest

from geovw.geo import gazetteer
from geovw.runtime import sources
from tests.world import REPOSITORY

# Each job stops once it has read numba's index, for long enough that the other reads it too unless a lock prevents it.
COMPILE = """
import sys, time
from pathlib import Path
import numpy as np
from numba.core.caching import IndexDataCacheFile as Index
from geovw.runtime.compiled import best

def meet(stage, seconds):
    Path(sys.argv[1], f"{stage}-{sys.argv[2]}").touch()
    deadline = time.monotonic() + seconds
    while len(list(Path(sys.argv[1]).glob(f"{stage}-*"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)

def pausing(function, *pause):
    return lambda *arguments: meet(*pause) or function(*arguments)

Index._save_index = pausing(Index._save_index, "read", 1)
best._cache.save_overload = pausing(best._cache.save_overload, "compiled", 60)
best(np.ones(1, sys.argv[2]), 1, 1, np.zeros(1, np.int32))
"""
LOAD = """
import numpy as np
from geovw.runtime.compiled import best

for kind in ("float64", "int8"):
    best(np.array([1, 3, 2], kind), 3, 1, out := np.zeros(1, np.int32))
    print(out[0])
print(len(best.stats.cache_hits))
"""


def test_two_jobs_that_compile_one_kernel_at_once_both_keep_their_code(tmp_path):
    environment = os.environ | {"GEOVW_CACHE": str(tmp_path / "cache")}
    jobs = [
        subprocess.Popen([sys.executable, "-c", COMPILE, tmp_path, kind], env=environment)
        for kind in ("float64", "int8")
    ]
    assert [job.wait() for job in jobs] == [0, 0]
    loaded = subprocess.run([sys.executable, "-c", LOAD], env=environment, capture_output=True, text=True, check=True)
    assert loaded.stdout.split() == ["1", "1", "2"]


@pytest.mark.parametrize(("module", "is_stale"), [("geovw.geo.geonames", True), ("geovw.cli.predict", False)])
def test_the_gazetteer_goes_stale_with_code_that_it_imports_only_on_use(monkeypatch, module, is_stale):
    assert (REPOSITORY / module.replace(".", "/")).with_suffix(".py").exists()
    before, source = gazetteer.edition(), sources._source
    monkeypatch.setattr(sources, "_source", lambda name: source(name) + ("EDITED = True\n" if name == module else ""))
    assert (gazetteer.edition() != before) == is_stale
