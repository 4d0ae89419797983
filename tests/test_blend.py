"""The blend's mathematics, against slow and plain versions of it."""

import numpy as np
import pytest
from scipy.special import expit

from geovw.blend.calibration import platt
from geovw.blend.choose import COVERAGE, ChoiceConstants, choose, tabulate
from geovw.blend.fit import Examples, add_gradient
from geovw.blend.mixture import Blend, masses
from geovw.blend.scales import N_SCALES, NEAR
from geovw.geo.sphere import EARTH_RADIUS_KM

SCALES_KM = np.geomspace(1.5, 1500, N_SCALES)
MEDIAN_KM = 40
LOSSES = {
    "balanced": lambda km: np.log(km + SCALES_KM[NEAR] / 2),
    "mean": lambda km: np.minimum(km, np.pi * EARTH_RADIUS_KM),
    "acc161": lambda km: km > 161,
    "median": lambda km: km**4 / (km**4 + MEDIAN_KM**4),
}


def random_blend(random, n_columns):
    shapes = [(6, n_columns), (N_SCALES, 6), (N_SCALES, n_columns)]
    return Blend(*(random.normal(0, 0.5, shape).astype(np.float32) for shape in shapes))


def random_examples(random, n_columns):
    evidence = random.normal(size=(3, n_columns, 9)).astype(np.float32)
    preference, density = -random.random((3, N_SCALES, 9)), random.random((3, N_SCALES, 9)) ** 4
    return Examples(evidence, preference.astype(np.float32), density.astype(np.float32))


def plain_masses(blend, examples):
    hidden = np.maximum(blend.hidden @ examples.evidence, 0)
    weight = np.exp(examples.preference + blend.linear @ examples.evidence + blend.output @ hidden)
    return weight / weight.sum(axis=(1, 2), keepdims=True)


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_agrees_with_finite_differences(seed):
    random = np.random.default_rng(seed)
    blend, examples = random_blend(random, 7), random_examples(random, 7)
    np.testing.assert_allclose(masses(blend, *examples[:2]), plain_masses(blend, examples), rtol=1e-4)
    gradient = Blend(*map(np.zeros_like, blend))
    add_gradient(blend, examples, np.arange(3), 0.0, gradient)
    exact = Blend(*(part.astype(float) for part in blend))

    def loss():
        return -np.log((plain_masses(exact, examples) * examples.density).sum(axis=(1, 2))).sum()

    for part, slopes in zip(exact, gradient, strict=True):
        for index in np.ndindex(part.shape):
            before = loss()
            part[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slopes[index], abs=1e-3)


def test_weights_follow_their_columns_by_name():
    random = np.random.default_rng(0)
    blend, examples = random_blend(random, 4), random_examples(random, 5)
    moved = blend.for_columns(["a", "b", "c"], ["c", "new", "a", "b"])
    as_saved = examples.evidence[:, [2, 3, 0, 4]].copy()
    expected = masses(blend, as_saved, examples.preference)
    np.testing.assert_allclose(masses(moved, examples.evidence, examples.preference), expected, rtol=1e-4)


def draw_truths(random, plane_km, mass, n):
    scale, slot = np.unravel_index(random.choice(mass.size, n, p=mass.ravel() / mass.sum()), mass.shape)
    share, angle = random.random(n), random.uniform(0, 2 * np.pi, n)
    stray_km = SCALES_KM[scale] * np.sqrt(share / (1 - share))
    return plane_km[slot] + stray_km[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


@pytest.mark.parametrize("aim", LOSSES)
def test_the_chosen_point_is_as_good_as_brute_force_finds(aim):
    random, tables = np.random.default_rng(1), tabulate(SCALES_KM, aim, MEDIAN_KM, ChoiceConstants())
    for _ in range(12):
        plane_km = random.normal(0, 1, (10, 2)) * random.choice([30, 400], (10, 1))
        mass = random.dirichlet(np.full(N_SCALES * 10, 0.3)).reshape(N_SCALES, 10)
        xyz_km = np.vstack([plane_km.T, np.zeros(10)]).astype(np.float32)
        choice = choose(tables, xyz_km[None].copy(), mass[None].astype(np.float32), np.array([-1]), 1)
        error_km = np.linalg.norm(draw_truths(random, plane_km, mass, 20_000) - plane_km[:, None], axis=2)
        losses, chosen = LOSSES[aim](error_km).mean(axis=1), choice.slots.item()
        assert losses[chosen] - losses.min() <= 0.06 * np.ptp(losses)
        assert choice.near.item() == pytest.approx((error_km[chosen] <= 161).mean(), abs=0.04)
        assert (error_km[chosen] <= choice.radius_km.item()).mean() == pytest.approx(COVERAGE + 0.02, abs=0.05)


def test_each_aim_has_its_own_best_point():
    # A heavy town, a slightly heavier district of three villages, and two points that lie between those and a far one.
    east_km, weight = np.array([0, 3000, 3100, 3200, 1500, 2000, -4000]), np.array([30, 11, 11, 11, 10, 9, 18]) / 100
    xyz_km, mass = np.zeros((1, 3, 7), np.float32), np.zeros((1, N_SCALES, 7), np.float32)
    xyz_km[0, 0], mass[0, 0] = east_km, weight
    chosen = {
        aim: east_km[choose(tabulate(SCALES_KM, aim, 40, ChoiceConstants()), xyz_km, mass, np.array([-1]), 1).slots]
        for aim in LOSSES
    }
    assert chosen == {"balanced": 0, "median": 0, "acc161": 3100, "mean": 1500}


def test_platt_scaling_finds_the_line_that_made_the_hits():
    random = np.random.default_rng(0)
    log_odds = random.normal(0, 2, 20_000)
    hit = random.random(20_000) < expit(0.5 * log_odds - 1)
    assert platt(log_odds, hit, np.ones(20_000)) == pytest.approx((0.5, -1), abs=0.05)
