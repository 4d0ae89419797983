"""Distances, against another implementation."""

import numpy as np
from haversine import haversine_vector

from geovw.geo.sphere import EARTH_RADIUS_KM, distance_km


def test_distances_are_those_of_the_haversine_formula():
    a, b = np.random.default_rng(0).uniform([-90, -180], [90, 180], (2, 500, 2))
    for other in (b, a * 0.999999, a):
        np.testing.assert_allclose(distance_km(a, other), haversine_vector(a, other), atol=1e-8)


def test_antipodes_no_points_and_unknown_points():
    np.testing.assert_allclose(distance_km([[12.3, 45.6]], [[-12.3, -134.4]]), np.pi * EARTH_RADIUS_KM, rtol=1e-14)
    assert distance_km([], []).shape == (0,)
    assert np.isnan(distance_km([[np.nan, np.nan]], [[0, 0]])).all()
