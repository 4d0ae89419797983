"""The paper's figures, how far to trust them, and whether two systems differ."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from geovw.geo import sphere

N_RESAMPLES = 1000
FIGURES = ("acc161", "mean_km", "median_km")
_RESAMPLED_ERRORS_AT_ONCE = 2_000_000
_DISTANCES_KM = np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100])
_N_DISTANCES = 3
# Confidences that nearly all lie this close together are no way to rank answers.
_LEAST_CONFIDENCE_RANGE = 0.1


def errors_km(answers: np.ndarray, gold: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """All in degrees. A document without an answer is scored at the corpus's centre."""
    return sphere.distance_km(np.where(np.isnan(answers).any(axis=1, keepdims=True), centre, answers), gold)


def percentage(shares: np.ndarray) -> float:
    return round(100 * float(np.mean(shares)), 2)


def _names(near_km: float | None) -> list[str]:
    return [*FIGURES] if near_km is None else [*FIGURES, "acc_near"]


def _figures_along(error_km: np.ndarray, axis: int = -1, *, near_km: float | None) -> np.ndarray:
    """The figures that `_names` lists, stacked on a new first axis."""
    values = [100 * (error_km <= sphere.NEAR_KM).mean(axis), error_km.mean(axis), np.median(error_km, axis)]
    return np.stack(values if near_km is None else [*values, 100 * (error_km <= near_km).mean(axis)])


def figures(error_km: np.ndarray, near_km: float | None = None) -> dict[str, Any]:
    """The paper's figures and, given `near_km`, the percentage within that distance as `acc_near`.

    >>> figures(np.array([10.0, 161.0, 300.0, 1529.0]), near_km=25)
    {'acc161': 50.0, 'mean_km': 500.0, 'median_km': 230.5, 'acc_near': 25.0, 'n': 4}
    """
    values = _figures_along(error_km, near_km=near_km).round(2).tolist()
    return dict(zip(_names(near_km), values, strict=True)) | {"n": len(error_km)}


def by_distance(error_km: np.ndarray, gold: np.ndarray) -> dict[str, float]:
    """The percentage within each of a few round distances: the greatest at which the gold points' centre is no answer.

    The distances depend on the points alone, so that systems are compared at the same ones.
    """
    n_telling = max(int(np.searchsorted(_DISTANCES_KM, sphere.spread_km(gold) / 2)), _N_DISTANCES)
    return {f"{km:g}": percentage(error_km <= km) for km in _DISTANCES_KM[n_telling - _N_DISTANCES : n_telling]}


def _bootstrap(statistic: Callable[..., np.ndarray], *errors_km: np.ndarray) -> tuple[list[list[float]], np.ndarray]:
    """Each figure's 95% interval, and its resampled values. The same documents are drawn for every system."""
    from scipy.stats import bootstrap

    # SciPy refuses a single document. Two copies of it resample alike.
    samples = [np.resize(error_km, max(len(error_km), 2)).astype(np.float32) for error_km in errors_km]
    batch = max(1, _RESAMPLED_ERRORS_AT_ONCE // len(samples[0]))
    drawn = bootstrap(samples, statistic, n_resamples=N_RESAMPLES, batch=batch, paired=True, method="percentile", rng=0)
    return np.column_stack(drawn.confidence_interval).round(2).tolist(), drawn.bootstrap_distribution


def intervals(error_km: np.ndarray, near_km: float | None = None) -> dict[str, list[float]]:
    bounds, _ = _bootstrap(partial(_figures_along, near_km=near_km), error_km)
    return dict(zip(_names(near_km), bounds, strict=True))


def paired_test(
    error_km: np.ndarray, other_error_km: np.ndarray, near_km: float | None = None
) -> dict[str, dict[str, Any]]:
    """For each figure: the first system's minus the other's, with a paired bootstrap's interval and two-sided p."""

    def differences(first: np.ndarray, other: np.ndarray, axis: int = -1) -> np.ndarray:
        return _figures_along(first, axis, near_km=near_km) - _figures_along(other, axis, near_km=near_km)

    bounds, resampled = _bootstrap(differences, error_km, other_error_km)
    n_on_rarer_side = np.minimum((resampled <= 0).sum(axis=1), (resampled >= 0).sum(axis=1))
    p_values = np.minimum(1, 2 * (n_on_rarer_side + 1) / (N_RESAMPLES + 1)).round(4).tolist()
    observed = differences(error_km, other_error_km).round(2).tolist()
    tests = zip(_names(near_km), observed, bounds, p_values, strict=True)
    return {name: {"difference": difference, "interval": interval, "p": p} for name, difference, interval, p in tests}


def by_coverage(
    error_km: np.ndarray, confidence: np.ndarray, radius_km: np.ndarray, near_km: float
) -> tuple[str, list[dict[str, Any]]]:
    """The column by which answers are ranked, and the figures of the surest 10%, 20%, ... of them.

    That is the confidence, unless it is much the same for all answers, as it is where the whole corpus lies within
    `near_km`. Unanswered documents, which have NaN, come last.
    """
    is_answered, confidence = ~np.isnan(confidence), np.nan_to_num(confidence)
    is_flat = is_answered.any() and np.ptp(np.percentile(confidence[is_answered], [10, 90])) < _LEAST_CONFIDENCE_RANGE
    order = np.argsort(radius_km, kind="stable") if is_flat else np.lexsort((radius_km, -confidence))
    levels = []
    for percent in range(10, 101, 10):
        rows = order[: math.ceil(len(order) * percent / 100)]
        bounds = {
            "min_confidence": float(confidence[rows].min()),
            "max_radius_km": float(np.nan_to_num(radius_km[rows]).max()),
        }
        levels.append({"coverage": percent} | bounds | figures(error_km[rows], near_km))
    return "radius_km" if is_flat else "confidence", levels


def by_group(error_km: np.ndarray, groups: np.ndarray, near_km: float) -> dict[str, dict[str, Any]]:
    """The figures for each value of `groups`, commonest first."""
    values, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    errors = np.split(error_km[np.argsort(group, kind="stable")], np.cumsum(sizes)[:-1])
    return {str(values[index]): figures(errors[index], near_km) for index in np.argsort(-sizes, kind="stable")}


def distances_in_words(scores: dict[str, Any]) -> str:
    return ", ".join(f"{share:.1f}% within {km} km" for km, share in scores["acc_within_km"].items())


def in_words(scores: dict[str, Any]) -> str:
    return (
        f"{scores['acc161']:.1f}% within 161 km, mean error {scores['mean_km']:,.1f} km, "
        f"median {scores['median_km']:,.1f} km ({scores['n']:,} documents); {distances_in_words(scores)}"
    )
