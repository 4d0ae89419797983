"""Answering with one kind of evidence's own first choice, as ensembles of separate systems do."""

from typing import NamedTuple

import numpy as np

from geovw.geo.sphere import NEAR_KM

_N_GRADES = 5
# A grade that dev never saw is taken to be right one time in four.
_IMAGINED_HITS, _IMAGINED_PICKS = 0.5, 2
# Among picks that agree, the most precise answers.
_TIE_BREAK = 1e-3


class Picks(NamedTuple):
    """`(documents, kinds)`: each kind of evidence's first choice."""

    slot: np.ndarray
    strength: np.ndarray
    """Minus infinity where that kind has nothing to say."""


class Precision(NamedTuple):
    """How often each kind's first choice was right on dev, at each of a few grades of its strength."""

    thresholds: np.ndarray
    precision: np.ndarray

    def of(self, picks: Picks) -> np.ndarray:
        grade = (picks.strength[:, :, None] > self.thresholds).sum(axis=2)
        return np.where(picks.strength > -np.inf, self.precision[np.arange(len(self.precision)), grade], 0)


def fit_precision(picks: Picks, error_km: np.ndarray) -> Precision:
    n_kinds = picks.slot.shape[1]
    thresholds, precision = np.zeros((n_kinds, _N_GRADES - 1)), np.empty((n_kinds, _N_GRADES))
    for kind in range(n_kinds):
        spoke = picks.strength[:, kind] > -np.inf
        strength = picks.strength[spoke, kind]
        if len(strength):
            thresholds[kind] = np.quantile(strength, np.arange(1, _N_GRADES) / _N_GRADES)
        grade = (strength[:, None] > thresholds[kind]).sum(axis=1)
        hits = np.bincount(grade, error_km[spoke, kind] <= NEAR_KM, _N_GRADES)
        precision[kind] = (hits + _IMAGINED_HITS) / (np.bincount(grade, minlength=_N_GRADES) + _IMAGINED_PICKS)
    return Precision(thresholds, precision)


def settle(precision: Precision, picks: Picks, xyz_km: np.ndarray, same_km: float | None) -> np.ndarray:
    """The slot of the most precise pick. In a vote, picks within `same_km` of each other add their precisions."""
    weight = precision.of(picks)
    if same_km:
        points = np.take_along_axis(xyz_km, picks.slot[:, None, :], axis=2)
        agree = np.square(points[:, :, :, None] - points[:, :, None, :]).sum(axis=1) <= same_km**2
        weight = (weight > 0) * (np.einsum("dab,db->da", agree, weight) + _TIE_BREAK * weight)
    return picks.slot[np.arange(len(weight)), weight.argmax(axis=1)]
