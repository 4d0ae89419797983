"""Making the mixture's own confidence and radius agree with what happened on dev."""

from typing import NamedTuple

import numpy as np

from geovw.blend.choose import COVERAGE, Choice
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM
from geovw.runtime.compiled import kernel

# A few imagined documents, for which the mixture is right as it stands, steady the fits where dev is tiny.
_IMAGINED_LOG_ODDS, _IMAGINED_DOCUMENTS = np.array([-2.0, 2.0]), 10
_DOCUMENTS_A_KNOT, _MAX_KNOTS = 130, 6
_LEAST_SLOPE, _LEAST_ERROR_KM, _USUAL_QUANTILE = 0.1, 0.01, 0.9
# Keeps the odds finite, although rounding can put a chance a little above 1.
_LEAST_CHANCE = 1e-4


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0
    confidence_knots: np.ndarray = np.zeros(1)
    radius_factors: np.ndarray = np.ones(1)
    mean_unknown_share: float = 0.3
    usual_unknown_share: float = 0.5
    """Nine dev documents in ten have no greater share of unknown words."""
    median_km: float = NEAR_KM
    unknown_penalty: float = 0.2
    unusual_penalty: float = 2.5
    """Log odds lost for a text's share of unknown words, and further for the share beyond what is usual. Dev cannot
    teach these, as it is the same kind of text as training."""


@kernel
def _log_odds(calibration: Calibration, near: np.ndarray, unknown_share: np.ndarray) -> np.ndarray:
    log_odds = np.empty(len(near))
    for row, share in enumerate(unknown_share):
        unusual = max(share - calibration.usual_unknown_share, 0)
        penalty = calibration.unknown_penalty * share + calibration.unusual_penalty * unusual
        log_odds[row] = np.log((near[row] + _LEAST_CHANCE) / (1 + 2 * _LEAST_CHANCE - near[row])) - penalty
    return log_odds


def apply_calibration(calibration: Calibration, near: np.ndarray, raw_km: np.ndarray, unknown: np.ndarray) -> tuple:
    """The confidence and the radius, from the mixture's own and each document's share of unknown words."""
    confidence = 1 / (1 + np.exp(-calibration.slope * _log_odds(calibration, near, unknown) - calibration.intercept))
    factor = np.interp(confidence, calibration.confidence_knots, calibration.radius_factors)
    return confidence, np.minimum(raw_km * factor, np.pi * EARTH_RADIUS_KM)


def fit_calibration(start: Calibration, choice: Choice, unknown_share: np.ndarray, error_km: np.ndarray) -> Calibration:
    """Platt scaling for the confidence. The radius gets the factor that covers the truth at each level of it."""
    near, usual = choice.near.ravel(), float(np.quantile(unknown_share, _USUAL_QUANTILE))
    calibration = start._replace(mean_unknown_share=float(unknown_share.mean()), usual_unknown_share=usual)
    slope, intercept = platt(_log_odds(calibration, near, unknown_share), error_km <= NEAR_KM)
    calibration = calibration._replace(slope=slope, intercept=intercept)
    confidence, _ = apply_calibration(calibration, near, choice.radius_km, unknown_share)
    n_knots = int(np.clip(len(near) // _DOCUMENTS_A_KNOT, 1, _MAX_KNOTS))
    groups = np.array_split(np.argsort(confidence, kind="stable"), n_knots)
    needed = np.maximum(error_km, _LEAST_ERROR_KM) / choice.radius_km
    factors = [
        np.quantile(needed[rows], COVERAGE) ** (len(rows) / (len(rows) + _IMAGINED_DOCUMENTS)) for rows in groups
    ]
    knots = [np.median(confidence[rows]) for rows in groups]
    return calibration._replace(confidence_knots=np.array(knots), radius_factors=np.array(factors))


def platt(log_odds: np.ndarray, hit: np.ndarray) -> tuple[float, float]:
    """The slope and intercept that make sigmoid(slope * log_odds + intercept) the likeliest account of the hits."""
    from scipy.optimize import minimize
    from scipy.special import expit

    imagined = _IMAGINED_LOG_ODDS.repeat(_IMAGINED_DOCUMENTS)
    values, outcomes = np.append(log_odds, imagined), np.append(hit, expit(imagined))

    def loss_and_gradient(line: np.ndarray) -> tuple[float, list[float]]:
        scores = np.polyval(line, values)
        errors = expit(scores) - outcomes
        return (np.logaddexp(0, scores) - outcomes * scores).sum(), [errors @ values, errors.sum()]

    slope, intercept = minimize(loss_and_gradient, [1, 0], jac=True, bounds=[(_LEAST_SLOPE, None), (None, None)]).x
    return float(slope), float(intercept)
