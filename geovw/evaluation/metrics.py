"""The paper's figures, how far to trust them, and whether two systems differ."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from geovw.geo.sphere import NEAR_KM, distance_km

N_RESAMPLES = 1000
FIGURES = ("acc161", "mean_km", "median_km")
_RESAMPLED_ERRORS_AT_ONCE = 2_000_000


def errors_km(answers: np.ndarray, gold: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """All in degrees. A document without an answer is scored at the corpus's centre."""
    return distance_km(np.where(np.isnan(answers).any(axis=1, keepdims=True), centre, answers), gold)


def _figures_along(error_km: np.ndarray, axis: int = -1) -> np.ndarray:
    """The `FIGURES`, stacked on a new first axis."""
    return np.stack([100 * (error_km <= NEAR_KM).mean(axis), error_km.mean(axis), np.median(error_km, axis)])


def figures(error_km: np.ndarray) -> dict[str, Any]:
    """
    >>> figures(np.array([10.0, 161.0, 300.0, 1529.0]))
    {'acc161': 50.0, 'mean_km': 500.0, 'median_km': 230.5, 'n': 4}
    """
    return dict(zip(FIGURES, _figures_along(error_km).round(2).tolist(), strict=True)) | {"n": len(error_km)}


def city_accuracy(answered: Any, gold: Any) -> float:
    """The percentage of two Arrow columns' city labels that are equal."""
    return round(100 * float(np.mean(answered.fill_null("").to_numpy() == gold.to_numpy())), 2)


def _bootstrap(statistic: Callable[..., np.ndarray], *errors_km: np.ndarray) -> tuple[list[list[float]], np.ndarray]:
    """Each figure's 95% interval, and its resampled values. The same documents are drawn for every system."""
    from scipy.stats import bootstrap

    # SciPy refuses a single document. Two copies of it resample alike.
    samples = [np.resize(error_km, max(len(error_km), 2)).astype(np.float32) for error_km in errors_km]
    batch = max(1, _RESAMPLED_ERRORS_AT_ONCE // len(samples[0]))
    drawn = bootstrap(samples, statistic, n_resamples=N_RESAMPLES, batch=batch, paired=True, method="percentile", rng=0)
    return np.column_stack(drawn.confidence_interval).round(2).tolist(), drawn.bootstrap_distribution


def intervals(error_km: np.ndarray) -> dict[str, list[float]]:
    return dict(zip(FIGURES, _bootstrap(_figures_along, error_km)[0], strict=True))


def paired_test(error_km: np.ndarray, other_error_km: np.ndarray) -> dict[str, dict[str, Any]]:
    """For each figure: the first system's minus the other's, with a paired bootstrap's interval and two-sided p."""

    def differences(first: np.ndarray, other: np.ndarray, axis: int = -1) -> np.ndarray:
        return _figures_along(first, axis) - _figures_along(other, axis)

    bounds, resampled = _bootstrap(differences, error_km, other_error_km)
    n_on_rarer_side = np.minimum((resampled <= 0).sum(axis=1), (resampled >= 0).sum(axis=1))
    p_values = np.minimum(1, 2 * (n_on_rarer_side + 1) / (N_RESAMPLES + 1)).round(4).tolist()
    tests = zip(FIGURES, differences(error_km, other_error_km).round(2).tolist(), bounds, p_values, strict=True)
    return {name: {"difference": difference, "interval": interval, "p": p} for name, difference, interval, p in tests}


def by_coverage(error_km: np.ndarray, confidence: np.ndarray) -> list[dict[str, Any]]:
    """The figures of the surest 10%, 20%, ... of the answers."""
    order = np.argsort(-np.nan_to_num(confidence), kind="stable")
    levels = []
    for percent in range(10, 101, 10):
        rows = order[: math.ceil(len(order) * percent / 100)]
        least = float(np.nan_to_num(confidence[rows[-1]]))
        levels.append({"coverage": percent, "min_confidence": least} | figures(error_km[rows]))
    return levels


def by_group(error_km: np.ndarray, groups: np.ndarray) -> dict[str, dict[str, Any]]:
    """The figures for each value of `groups`, commonest first."""
    values, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    errors = np.split(error_km[np.argsort(group, kind="stable")], np.cumsum(sizes)[:-1])
    return {str(values[index]): figures(errors[index]) for index in np.argsort(-sizes, kind="stable")}


def in_words(scores: dict[str, Any]) -> str:
    return (
        f"{scores['acc161']:.1f}% within 161 km, mean error {scores['mean_km']:,.1f} km, "
        f"median {scores['median_km']:,.1f} km ({scores['n']:,} documents)"
    )
