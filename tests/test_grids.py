import numpy as np
import pytest

from geovw.geo.sphere import distance_km
from geovw.grids.build import build_city_grid, build_grid
from geovw.settings import Settings

GRIDS = [
    {},
    {"grid": "kmeans", "size": 100, "sf": 3, "depth": 3},
    {"grid": "uniform"},
    {"grid": "uniform", "size": 7, "sf": 5, "depth": 3},
    {"grid": "kd"},
    *(
        {"grid": "kd", "size": 90, "sf": 3, "depth": 3, "kd_split": rule}
        for rule in ("midpoint", "median", "max_margin")
    ),
]
CORNERS = [(90, 0), (90, 180), (-90, -180), (0, 180), (0, -180), (0, 0), (-17.7, 179.99), (-17.7, -179.99)]


def points(seed):
    """Scattered points, a crowd at one spot, and the Earth's awkward corners."""
    random = np.random.default_rng(seed)
    scattered = random.uniform([-90, -180], [90, 180], (random.integers(1, 300), 2))
    town = scattered[0] / 2 + random.normal(0, 0.01, (random.integers(200), 2))
    return random.permutation(np.vstack([scattered, town, np.tile(scattered[-1], (random.integers(80), 1)), CORNERS]))


def assert_partitions(tree, layout, n_points):
    assert sorted(layout.rows(tree, 0)) == list(range(n_points))
    for node in range(len(tree.parent)):
        rows, children = layout.rows(tree, node), range(*tree.first_child[node : node + 2])
        assert len(rows)
        if children:
            assert sorted(rows) == sorted(np.concatenate([layout.rows(tree, child) for child in children]))
            assert (tree.parent[children] == node).all()
        else:
            assert (layout.leaf[rows] == node).all()


@pytest.mark.parametrize("settings", GRIDS, ids=str)
@pytest.mark.parametrize("seed", range(5))
def test_every_grid_partitions_its_documents(settings, seed):
    degrees = points(seed)
    tree, layout = build_grid(degrees, Settings(**settings))
    assert_partitions(tree, layout, len(degrees))
    if settings.get("grid") in ("kd", "uniform"):
        (lat, lon), (south, west, north, east) = degrees.T, layout.box[layout.leaf].T
        lon = np.where(lon == 180, -180, lon) if settings["grid"] == "uniform" else lon
        assert ((south - 1e-9 <= lat) & (lat <= north + 1e-9) & (west - 1e-9 <= lon) & (lon <= east + 1e-9)).all()


@pytest.mark.parametrize("depth", [1, "auto"])
def test_a_city_grid_has_one_leaf_a_city(depth):
    cities = np.random.default_rng(0).uniform(-60, 60, (70, 2))
    city = np.random.default_rng(1).permutation(np.arange(500) % 70)
    tree, layout = build_city_grid(cities, city, Settings(grid="city", depth=depth))
    assert_partitions(tree, layout, 500)
    assert len(tree.leaves) == len(set(zip(city, layout.leaf, strict=True))) == 70
    assert (tree.level[-1] == 1) == (depth == 1)


@pytest.mark.parametrize(("rule", "sizes"), [("midpoint", [5, 1]), ("median", [3, 3]), ("max_margin", [4, 2])])
def test_kd_rules_divide_the_wider_axis_where_they_say(rule, sizes):
    degrees = np.array([[0, 0], [1, 1], [0, 2], [1, 3], [0, 9.5], [1, 15.5]])
    degrees[0, 1] = 0 if rule == "max_margin" else 3.9
    degrees[-1, 1] = 15.5 if rule == "max_margin" else 19
    tree, _ = build_grid(degrees, Settings(grid="kd", size=5, sf=1, depth=1, kd_split=rule))
    assert tree.n_documents[1:].tolist() == sizes


@pytest.mark.parametrize("grid", ["kd", "kmeans"])
def test_documents_at_one_point_stay_in_one_leaf(grid):
    tree, _ = build_grid(np.tile([48.0, 11.0], (500, 1)), Settings(grid=grid, size=10, sf=2, depth=2))
    assert tree.n_documents[tree.leaves].tolist() == [500]


def test_a_uniform_cell_begins_exactly_at_its_edge():
    degrees = np.array([[0, 175.0], [0, 175.1], [0, 174.99]])
    _, layout = build_grid(degrees, Settings(grid="uniform", size=0.14, sf=1, depth=1))
    assert layout.leaf[0] == layout.leaf[1] != layout.leaf[2]


def test_a_centroid_lies_between_points_across_the_antimeridian():
    _, layout = build_grid(np.array([[-17.0, 179.5], [-17.0, -179.5]]), Settings())
    assert distance_km(layout.centroid[:1], np.array([[-17.0, 180.0]]))[0] < 1
