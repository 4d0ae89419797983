import pytest

import geovw
from tests.world import documents, run_here


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "world.csv"
    documents().to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def model_folder(corpus_file, tmp_path_factory):
    """A `full` model of the world. Tests must not change it."""
    return run_here(tmp_path_factory.mktemp("full"), corpus_file, "full") / "model"


@pytest.fixture(scope="session")
def model(model_folder):
    return geovw.load(model_folder)
