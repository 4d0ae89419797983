"""Where a collection of texts lies, as learned from its sure answers."""

from typing import NamedTuple

import numpy as np

from geovw.evidence.sites import UNITS_PER_DEGREE, Sites
from geovw.geo.sphere import EARTH_RADIUS_KM

_ROWS, _COLUMNS = 360, 720
_UNITS_A_ROW = 180 * UNITS_PER_DEGREE // _ROWS
_KM_A_ROW = np.pi * EARTH_RADIUS_KM / _ROWS
_SMOOTHING_KM = (80, 400)
# Sure answers favour well-known places, so their density is only partly believed, and some texts are from elsewhere.
_POWER, _OUTSIDE_SHARE, _GREATEST_FACTOR = 0.7, 0.1, 50
# So many imagined answers, spread like the sites, keep a handful of real ones from deciding for the rest.
_IMAGINED_ANSWERS = 5
# At sea there are next to no sites, and one answer there must not seem a great crowd.
_EVEN_SHARE = 0.2
_N_MODES, _MODE_ROWS = 24, 3


class Area(NamedTuple):
    factor: np.ndarray
    """For each site: how many times likelier it is in this collection than in texts at large."""
    mode_site: np.ndarray
    mode_share: np.ndarray
    """The collection's busiest spots and their shares of it, for the texts that say nothing themselves."""


def area_of(weight: np.ndarray, sites: Sites) -> Area:
    """`weight` is the number of sure answers at each site."""
    from scipy.ndimage import gaussian_filter

    row, column = ((sites.position + np.array([90, 180]) * UNITS_PER_DEGREE) // _UNITS_A_ROW).T
    row, column = np.minimum(row, _ROWS - 1), column % _COLUMNS
    square, n_answers = row * _COLUMNS + column, weight.sum()
    answers, usual = (np.bincount(square, each, _ROWS * _COLUMNS).reshape(_ROWS, _COLUMNS) for each in (weight, None))
    usual = (1 - _EVEN_SHARE) * usual / usual.sum() + _EVEN_SHARE / usual.size
    ratio = np.zeros(usual.shape)
    for km in _SMOOTHING_KM:
        sigma_rows = km / _KM_A_ROW
        here, anywhere = (gaussian_filter(each, sigma_rows, mode=("nearest", "wrap")) for each in (answers, usual))
        # One answer is left out everywhere, or a text that is sure of the wrong namesake would vouch for itself.
        others = np.maximum(here - 1 / (2 * np.pi * sigma_rows**2), 0)
        ratio += (others / anywhere + _IMAGINED_ANSWERS) / (n_answers + _IMAGINED_ANSWERS) / len(_SMOOTHING_KM)
    factor = np.minimum((_OUTSIDE_SHARE + (1 - _OUTSIDE_SHARE) * ratio) ** _POWER, _GREATEST_FACTOR)

    answered = np.flatnonzero(weight)
    answered = answered[np.argsort(-weight[answered], kind="stable")]
    block = (row // _MODE_ROWS * _COLUMNS + column // _MODE_ROWS)[answered]
    _, busiest, member = np.unique(block, return_index=True, return_inverse=True)
    share = np.bincount(member, weight[answered]) / (n_answers + _IMAGINED_ANSWERS)
    modes = np.argsort(-share, kind="stable")[:_N_MODES]
    return Area(factor[row, column].astype(np.float32), answered[busiest[modes]], share[modes].astype(np.float32))
