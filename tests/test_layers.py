import re

import pytest

from tests.world import REPOSITORY

LAYERS = """
    errors files threads compiled store settings sphere land towns cities metrics
    corpus wnut features grids training decode refine locator tuning explain frames model
    maps outputs prediction labelled evaluation adapt pipeline report web cli __init__ __main__
""".split()  # noqa: SIM905
SOURCES = sorted((REPOSITORY / "geovw").rglob("*.py"))


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    paths = [path for path in SOURCES if path.relative_to(REPOSITORY).with_suffix("").parts[1] == layer]
    imported = {name for path in paths for name in re.findall(r"from geovw\.(\w+)", path.read_text("utf-8"))}
    assert paths
    assert imported <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_one_module_imports_vowpal_wabbit():
    pattern = re.compile(r"(from|import) vowpalwabbit")
    assert [path.name for path in SOURCES if pattern.search(path.read_text("utf-8"))] == ["vw.py"]
