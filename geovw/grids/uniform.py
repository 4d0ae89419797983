"""The uniform grid: cells of equal degrees, anchored at (0, 0), each divided into sf x sf."""

from fractions import Fraction
from math import ceil

import numpy as np

from geovw.grids.tree import Box, Split, grouped

_NANODEGREES = 10**9


def uniform_split(degrees: np.ndarray, *, size_degrees: float, sf: int, depth: int) -> Split:
    """Latitude 90 joins the top row, and longitude 180 is -180."""
    finest = Fraction(str(size_degrees)) / sf ** (depth - 1)
    # Whole numbers throughout, since in floating point 175.0 / 0.14 falls just short of 1250.
    whole = np.rint(degrees * _NANODEGREES).astype(np.int64)
    whole[whole[:, 1] == 180 * _NANODEGREES, 1] *= -1
    index = (whole.astype(object) * finest.denominator // (finest.numerator * _NANODEGREES)).astype(np.int64)
    index[:, 0] = np.minimum(index[:, 0], ceil(90 / finest) - 1)

    def split(rows: np.ndarray, _box: Box, level: int) -> list[tuple[np.ndarray, Box]]:
        if level == depth:
            return []
        span = sf ** (depth - 1 - level)
        side = float(finest * span)

        def box(row: int) -> Box:
            y, x = index[row] // span
            return max(y * side, -90), max(x * side, -180), min((y + 1) * side, 90), min((x + 1) * side, 180)

        y, x = (index[rows] // span).T
        return [(child, box(child[0])) for child in grouped(rows, (y << 32) + x)]

    return split
