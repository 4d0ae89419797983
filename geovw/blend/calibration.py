"""Making the mixture's own confidence and radius agree with what happened on dev."""

from typing import NamedTuple

import numpy as np

from geovw.blend.choose import COVERAGE
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM
from geovw.runtime.compiled import kernel

DISTANCES_KM = np.array([0.2, 0.5, 1, 2, 5, 10, 25, 60, NEAR_KM, 400, 1000, 2500, 6000])
"""Confidence is calibrated at each of these, and by interpolation between them."""
# A few imagined documents, for which the mixture is right as it stands, steady the fits where dev is tiny.
_IMAGINED_LOG_ODDS, _IMAGINED_DOCUMENTS = np.array([-2.0, 2.0]), 10
_DOCUMENTS_A_KNOT, _MAX_KNOTS = 130, 6
_LEAST_SLOPE, _LEAST_ERROR_KM, _USUAL_QUANTILE = 0.1, 0.01, 0.9
# Keeps the odds finite, although rounding can put a chance a little above 1.
_LEAST_CHANCE = 1e-4


class Calibration(NamedTuple):
    distances_km: np.ndarray = np.array([NEAR_KM])
    slope: np.ndarray = np.ones(1)
    intercept: np.ndarray = np.zeros(1)
    """For each distance: the line from the mixture's log odds of lying within it to the true log odds."""
    confidence_knots: np.ndarray = np.zeros(1)
    radius_factors: np.ndarray = np.ones(1)
    mean_unknown_share: float = 1.0
    usual_unknown_share: float = 1.0
    """Nine dev documents in ten have no greater share of unknown words."""
    median_km: float = NEAR_KM
    unknown_penalty: float = 0.2
    unusual_penalty: float = 2.5
    """Log odds lost for a text's share of unknown words, and further for the share beyond what is usual. Dev cannot
    teach these, as it is the same kind of text as training."""


class Familiarity(NamedTuple):
    """For each document. Dev says nothing about a strange text, so that keeps the mixture's own figures."""

    unknown_share: np.ndarray
    strangeness: np.ndarray


@kernel
def _log_odds(near: np.ndarray, unknown_share: np.ndarray, usual: float, penalties: tuple[float, float]) -> np.ndarray:
    log_odds, (for_unknown, for_unusual) = np.empty(len(near)), penalties
    for row, share in enumerate(unknown_share):
        penalty = for_unknown * share + for_unusual * max(share - usual, 0)
        log_odds[row] = np.log((near[row] + _LEAST_CHANCE) / (1 + 2 * _LEAST_CHANCE - near[row])) - penalty
    return log_odds


def _penalised(calibration: Calibration, near: np.ndarray, unknown_share: np.ndarray) -> np.ndarray:
    penalties = calibration.unknown_penalty, calibration.unusual_penalty
    return _log_odds(np.ascontiguousarray(near), unknown_share, calibration.usual_unknown_share, penalties)


def line_at(calibration: Calibration, near_km: float) -> tuple[float, float]:
    slope, intercept = (
        np.interp(np.log(near_km), np.log(calibration.distances_km), np.atleast_1d(values))
        for values in (calibration.slope, calibration.intercept)
    )
    return float(slope), float(intercept)


def confidence_of(calibration: Calibration, line: tuple[float, float], near: np.ndarray, of: Familiarity) -> np.ndarray:
    slope, intercept = line
    fitted = 1 / (1 + np.exp(-slope * _penalised(calibration, near, of.unknown_share) - intercept))
    return fitted + of.strangeness * (np.minimum(near, 1) - fitted)


def radius_of(calibration: Calibration, confidence: np.ndarray, raw_km: np.ndarray, of: Familiarity) -> np.ndarray:
    """`confidence` is that for `NEAR_KM`."""
    factor = np.interp(confidence, calibration.confidence_knots, calibration.radius_factors)
    return np.minimum(raw_km * factor ** (1 - of.strangeness), np.pi * EARTH_RADIUS_KM)


def fit_calibration(
    start: Calibration, near: np.ndarray, raw_km: np.ndarray, of: Familiarity, error_km: np.ndarray
) -> Calibration:
    """Platt scaling of the `(DISTANCES_KM, documents)` chances, and the radius's factor at each level of confidence."""
    usual = float(np.quantile(of.unknown_share, _USUAL_QUANTILE))
    fitted = start._replace(mean_unknown_share=float(of.unknown_share.mean()), usual_unknown_share=usual)
    lines = [
        platt(_penalised(fitted, chances, of.unknown_share), error_km <= distance_km, 1 - of.strangeness)
        for distance_km, chances in zip(DISTANCES_KM, near, strict=True)
    ]
    slope, intercept = np.transpose(lines)
    fitted = fitted._replace(distances_km=DISTANCES_KM, slope=slope, intercept=intercept)
    confidence = confidence_of(fitted, line_at(fitted, NEAR_KM), near[DISTANCES_KM == NEAR_KM].ravel(), of)
    n_knots = int(np.clip(len(confidence) // _DOCUMENTS_A_KNOT, 1, _MAX_KNOTS))
    groups = np.array_split(np.argsort(confidence, kind="stable"), n_knots)
    needed = np.maximum(error_km, _LEAST_ERROR_KM) / raw_km
    knots, factors = [np.median(confidence[rows]) for rows in groups], [_covering(needed[rows]) for rows in groups]
    return fitted._replace(confidence_knots=np.array(knots), radius_factors=np.array(factors))


def _covering(needed: np.ndarray) -> float:
    """The conformal quantile, which covers a new document however few these are. Few may widen a radius at once, but
    must be many to narrow it."""
    factor = np.sort(needed)[min(int(np.ceil(COVERAGE * (len(needed) + 1))), len(needed)) - 1]
    return max(factor, factor ** (len(needed) / (len(needed) + _IMAGINED_DOCUMENTS)))


def platt(log_odds: np.ndarray, hit: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """The slope and intercept that make sigmoid(slope * log_odds + intercept) the likeliest account of the hits."""
    from scipy.optimize import minimize
    from scipy.special import expit

    values, outcomes = np.append(log_odds, _IMAGINED_LOG_ODDS), np.append(hit, expit(_IMAGINED_LOG_ODDS))
    weights = np.append(weight, np.full(len(_IMAGINED_LOG_ODDS), _IMAGINED_DOCUMENTS))

    def loss_and_gradient(line: np.ndarray) -> tuple[float, list[float]]:
        scores = np.polyval(line, values)
        errors = weights * (expit(scores) - outcomes)
        return weights @ (np.logaddexp(0, scores) - outcomes * scores), [errors @ values, errors.sum()]

    slope, intercept = minimize(loss_and_gradient, [1, 0], jac=True, bounds=[(_LEAST_SLOPE, None), (None, None)]).x
    return float(slope), float(intercept)
