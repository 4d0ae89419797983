"""Making the mixture's own confidence and radius agree with what happened on dev."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from geovw.blend.choose import COVERAGE
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM
from geovw.runtime.compiled import kernel

# Log odds lost for a text's share of unknown words, and further for the share beyond what is usual on dev. Dev cannot
# teach this, as it is the same kind of text as training.
_UNKNOWN_PENALTY, _UNUSUAL_PENALTY = 0.2, 2.5
_IMAGINED_LOG_ODDS, _IMAGINED_WEIGHT = (-2.0, 2.0), 10.0
_DOCUMENTS_A_KNOT, _MAX_KNOTS = 130, 6


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0
    confidence_knots: np.ndarray = np.zeros(1)
    radius_factors: np.ndarray = np.ones(1)
    mean_unknown_share: float = 0.3
    usual_unknown_share: float = 0.5
    """Nine dev documents in ten have no greater share of unknown words."""
    median_km: float = NEAR_KM


@kernel
def _log_odds(calibration: Calibration, near: np.ndarray, unknown_share: np.ndarray) -> np.ndarray:
    log_odds = np.empty(len(near))
    for row, share in enumerate(unknown_share):
        penalty = _UNKNOWN_PENALTY * share + _UNUSUAL_PENALTY * max(share - calibration.usual_unknown_share, 0)
        log_odds[row] = np.log((near[row] + 1e-4) / (1.0002 - near[row])) - penalty
    return log_odds


@kernel
def apply_calibration(
    calibration: Calibration, near: np.ndarray, raw_km: np.ndarray, unknown_share: np.ndarray
) -> tuple:
    """The confidence and the radius, from the mixture's own."""
    confidence, radius_km = _log_odds(calibration, near, unknown_share), np.empty(len(near))
    knots, factors = calibration.confidence_knots, calibration.radius_factors
    for row in range(len(near)):
        confidence[row] = 1 / (1 + np.exp(-calibration.slope * confidence[row] - calibration.intercept))
        factor = factors[0]
        for knot in range(1, len(knots)):
            way = (confidence[row] - knots[knot - 1]) / max(knots[knot] - knots[knot - 1], 1e-9)
            factor += min(max(way, 0), 1) * (factors[knot] - factors[knot - 1])
        radius_km[row] = min(raw_km[row] * factor, np.pi * EARTH_RADIUS_KM)
    return confidence, radius_km


def fit_calibration(
    near: np.ndarray, raw_km: np.ndarray, unknown_share: np.ndarray, error_km: np.ndarray, median_km: float
) -> Calibration:
    """Platt scaling for the confidence. The radius gets the factor that covers the truth at each level of it."""
    calibration = Calibration(
        mean_unknown_share=float(unknown_share.mean()),
        usual_unknown_share=float(np.quantile(unknown_share, 0.9)),
        median_km=median_km,
    )
    slope, intercept = _platt(_log_odds(calibration, near, unknown_share), error_km <= NEAR_KM)
    calibration = calibration._replace(slope=slope, intercept=intercept)
    confidence, _ = apply_calibration(calibration, near, raw_km, unknown_share)
    n_knots = int(np.clip(len(near) // _DOCUMENTS_A_KNOT, 1, _MAX_KNOTS))
    groups = np.array_split(np.argsort(confidence, kind="stable"), n_knots)
    needed = np.maximum(error_km, 0.01) / raw_km
    return calibration._replace(
        confidence_knots=np.array([np.median(confidence[rows]) for rows in groups]),
        radius_factors=np.array(
            [np.quantile(needed[rows], COVERAGE) ** (len(rows) / (len(rows) + 10)) for rows in groups]
        ),
    )


def _platt(log_odds: np.ndarray, hit: np.ndarray) -> tuple[float, float]:
    from geovw.settings import Settings
    from geovw.training import vw

    examples = [(int(outcome), 1.0, value) for outcome, value in zip(hit, log_odds, strict=True)]
    # A few imagined documents, for which the mixture is right as it stands, steady the fit where dev is tiny.
    for value in _IMAGINED_LOG_ODDS:
        n_hits = round(_IMAGINED_WEIGHT / (1 + np.exp(-value)))
        examples += [(1, n_hits, value), (0, _IMAGINED_WEIGHT - n_hits, value)]
    with TemporaryDirectory() as folder:
        data = Path(folder, "confidence.vw")
        data.write_text("".join(f"{label + 1} {weight} | 0 1:{value:.5f}\n" for label, weight, value in examples))
        n_rows = int(sum(weight for _, weight, _ in examples))
        sizes = {"n_rows": n_rows, "n_classes": 2, "n_indices": 2, "bits": 4, "passes": 40}
        weights = vw.fit(data, data.with_suffix(".model"), Settings(), **sizes).weights
    return max(float(weights[1, 1]), 0.1), float(weights[0, 1])
