"""Points on the Earth. Degrees are `(n, 2)` arrays of latitude, longitude; vectors are `(n, 3)` of unit length."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pyarrow as pa

EARTH_RADIUS_KM = 6371.0088
NEAR_KM = 161.0
# Where documents have users, no point in a model is finer than this, which is about a kilometre.
PRIVATE_DECIMALS = 2


def degrees_of(table: "pa.Table") -> np.ndarray:
    """From the columns `lat` and `lon`, with NaN for nulls."""
    return np.column_stack([table["lat"].to_numpy(), table["lon"].to_numpy()])


def to_vectors(degrees: np.ndarray) -> np.ndarray:
    lat, lon = np.radians(np.asarray(degrees, dtype=np.float64)).T
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def to_degrees(vectors: np.ndarray) -> np.ndarray:
    """The direction of each vector, whatever its length."""
    x, y, z = np.asarray(vectors, dtype=np.float64).T
    return np.degrees(np.stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)], axis=-1))


def centre(degrees: np.ndarray) -> np.ndarray:
    """The centroid on the sphere, which unlike a mean of degrees is right across the antimeridian.

    >>> centre(np.array([[0.0, 179.0], [0.0, -177.0]])).round().tolist()
    [0.0, -179.0]
    """
    return to_degrees(to_vectors(degrees).sum(axis=0))


def distance_km(a_degrees: np.ndarray, b_degrees: np.ndarray) -> np.ndarray:
    """Great-circle distance between corresponding rows. Every reported distance comes from here.

    For unit vectors the angle is 2 atan(|a - b| / |a + b|), which is as exact at the antipodes as close by.
    """
    a, b = (to_vectors(np.reshape(degrees, (-1, 2))) for degrees in (a_degrees, b_degrees))
    return 2 * EARTH_RADIUS_KM * np.arctan2(np.linalg.norm(a - b, axis=1), np.linalg.norm(a + b, axis=1))


def spread_km(degrees: np.ndarray) -> float:
    """The median distance of some points from their centroid."""
    return float(np.median(distance_km(degrees, centre(degrees))))


def chord(distance_km: float) -> float:
    """The straight line between two unit vectors that lie this far apart on the ground."""
    return float(2 * np.sin(min(distance_km / EARTH_RADIUS_KM, np.pi) / 2))


def nearest(degrees: np.ndarray, among_degrees: np.ndarray, threads: int = 1) -> np.ndarray:
    """For each point, the index of the nearest one in `among_degrees`."""
    from scipy.spatial import KDTree

    tree = KDTree(to_vectors(among_degrees), balanced_tree=False, compact_nodes=False)
    return np.asarray(tree.query(to_vectors(degrees), workers=threads)[1])
