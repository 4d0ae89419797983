"""The compiled decoder against Vowpal Wabbit itself, and against exhaustive search."""

import numpy as np
import pandas as pd
import pytest
from vowpalwabbit import Workspace

import geovw
from geovw.decode.beam import search
from geovw.features.tokens import tokenise
from geovw.grids.tree import Layout
from geovw.runtime.store import load
from geovw.training.problems import examples
from tests.world import documents, run_here

ONLINE_ARGUMENTS = [
    "",
    "--l1 1e-4 --l2 1e-4 --normalized --invariant --random_seed 3",
    "--sgd --power_t 0.3 --initial_t 2 --decay_learning_rate 0.9",
    "--ftrl --ftrl_alpha 0.5 --ftrl_beta 0.5",
    "--coin",
    "--pistol",
]
SCALE_FREE_RULES = {"--normalized", "--coin", "--pistol"}


def read(model, texts):
    locator = model.locator
    return locator.ranker.read(locator.vocabulary.bags(tokenise([list(texts)], locator.alphabet)))


def log_p_of_all_nodes(model, vectors):
    nodes = np.arange(len(model.locator.tree.parent), dtype=np.int32)
    return model.locator.ranker.scores(vectors, np.tile(nodes, (len(vectors.start) - 1, 1)))


@pytest.fixture(scope="module")
def training_set(tmp_path_factory):
    path = tmp_path_factory.mktemp("decoding") / "train.parquet"
    documents(300).assign(split=["train"] * 280 + ["dev"] * 20).to_parquet(path)
    return path


@pytest.fixture(scope="module")
def hierarchy(training_set):
    return geovw.load(run_here(training_set.parent, training_set, "hierlr", sf=3, leaf_documents=8) / "model")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"bits": 8, "weighting": "counts", "vw_arguments": "--termination 1e-3 --hessian_on"},
        *({"optimizer": "online", "passes": 2, "vw_arguments": extra} for extra in ONLINE_ARGUMENTS),
    ],
    ids=str,
)
def test_node_probabilities_equal_those_of_plain_vw(tmp_path, training_set, settings):
    result = run_here(tmp_path, training_set, "hierlr", keep_vw=True, sf=5, **settings)
    model = geovw.load(result / "model")
    tree, layout = model.locator.tree, load(next(tmp_path.glob("work/*/grid/*/0")), "layout", Layout)
    log_p = log_p_of_all_nodes(model, read(model, pd.read_parquet(training_set).text[:280]))
    # VW reads values to six decimals, and the scale-free online rules give small values large weights.
    tolerance = 1e-5 if SCALE_FREE_RULES.isdisjoint(settings.get("vw_arguments", "").split()) else 1e-4
    for parent in np.flatnonzero(tree.n_children > 1):
        files = result / "vw" / str(parent)
        arguments = ["-t", "-i", f"{files}.model", "--probabilities", "--predict_only_model", "--quiet", "--noconstant"]
        workspace = Workspace(arg_list=[*arguments, "--loss_function", "logistic"])
        theirs = [workspace.predict(line) for line in files.with_suffix(".vw").read_text().splitlines()]
        rows = log_p[examples(tree, layout, parent)[0]]
        ours = np.exp(rows[:, tree.first_child[parent] : tree.first_child[parent + 1]] - rows[:, [parent]])
        np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)


def test_leaf_probabilities_sum_to_one(hierarchy):
    log_p = log_p_of_all_nodes(hierarchy, read(hierarchy, [*documents(50, seed=1).text, "", "unheard of"]))
    assert hierarchy.locator.tree.level[-1] >= 4
    np.testing.assert_allclose(np.exp(log_p[:, hierarchy.locator.tree.leaves]).sum(axis=1), 1, atol=1e-5)


def test_a_wide_beam_equals_exhaustive_search_and_a_narrow_one_does_not(hierarchy):
    tree, vectors = hierarchy.locator.tree, read(hierarchy, documents(200, seed=1).text)
    exhaustive = tree.leaves[log_p_of_all_nodes(hierarchy, vectors)[:, tree.leaves].argmax(axis=1)]

    def best_leaves(beam):
        return search(tree, hierarchy.locator.ranker.weights, vectors, np.ones(len(tree.parent), bool), beam, 1)[0][
            :, 0
        ]

    assert (best_leaves(1000) == exhaustive).all()
    assert (best_leaves(1) != exhaustive).any()


def test_a_hierarchy_of_depth_one_equals_flat_regression(tmp_path, training_set):
    def predictions(preset, **settings):
        (folder := tmp_path / preset).mkdir()
        result = run_here(folder, training_set, preset, grid="kd", size=30, **settings)
        return geovw.load(result / "model").predict(documents(100, seed=2))

    flat = predictions("flatlr")
    assert flat.lat.nunique() > 8
    pd.testing.assert_frame_equal(predictions("hierlr", sf=4, depth=1), flat)


def test_lbfgs_converges_on_a_large_parent(tmp_path):
    """With a bias feature of 1, twenty passes end far from where a hundred do."""
    documents(3000).to_parquet(tmp_path / "large.parquet")

    def root_probabilities(passes):
        model = geovw.load(
            run_here(tmp_path, tmp_path / "large.parquet", "hierlr", depth=1, size=400, passes=passes) / "model"
        )
        return np.exp(log_p_of_all_nodes(model, read(model, documents(200, seed=1).text)))

    assert np.abs(root_probabilities(20) - root_probabilities(100)).max(axis=1).mean() < 0.02
