"""The paper's figures, how far to trust them, and whether two systems differ."""

from collections.abc import Callable
from typing import Any

import numpy as np

from geovw.geo.sphere import NEAR_KM, distance_km

N_RESAMPLES = 1000
FIGURES: dict[str, Callable[..., Any]] = {
    "acc161": lambda km: 100 * (km <= NEAR_KM).mean(axis=-1),
    "mean_km": lambda km: km.mean(axis=-1),
    "median_km": lambda km: np.median(km, axis=-1),
}
_NUMBERS_AT_ONCE = 2_000_000


def errors_km(answers: np.ndarray, gold: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """All in degrees. A document without an answer is scored at the corpus's centre."""
    return distance_km(np.where(np.isnan(answers).any(axis=1, keepdims=True), centre, answers), gold)


def figures(error_km: np.ndarray) -> dict[str, Any]:
    """
    >>> figures(np.array([10.0, 161.0, 300.0, 1529.0]))
    {'acc161': 50.0, 'mean_km': 500.0, 'median_km': 230.5, 'n': 4}
    """
    values = {name: round(float(figure(error_km)), 2) if len(error_km) else None for name, figure in FIGURES.items()}
    return values | {"n": len(error_km)}


def city_accuracy(answered: Any, gold: Any) -> float:
    """The percentage of two Arrow columns' city labels that are equal."""
    return round(100 * float(np.mean(answered.fill_null("").to_numpy() == gold.to_numpy())), 2)


def _resampled(*errors: np.ndarray) -> dict[str, np.ndarray]:
    """Each figure as `(systems, resamples)`, with the same documents drawn for every system."""
    random, n = np.random.default_rng(0), len(errors[0])
    drawn: dict[str, list[np.ndarray]] = {name: [] for name in FIGURES}
    at_once = max(1, _NUMBERS_AT_ONCE // n)
    for done in range(0, N_RESAMPLES, at_once):
        sample = np.array(errors, np.float32)[:, random.integers(n, size=(min(at_once, N_RESAMPLES - done), n))]
        for name, figure in FIGURES.items():
            drawn[name].append(figure(sample))
    return {name: np.concatenate(values, axis=1) for name, values in drawn.items()}


def _middle_95(values: np.ndarray) -> list[float]:
    return [round(float(bound), 2) for bound in np.percentile(values, [2.5, 97.5])]


def intervals(error_km: np.ndarray) -> dict[str, list[float]]:
    """95% bootstrap intervals."""
    return {name: _middle_95(values[0]) for name, values in _resampled(error_km).items()}


def paired_test(error_km: np.ndarray, other_error_km: np.ndarray) -> dict[str, dict[str, Any]]:
    """For each figure: the first system's minus the other's, with a paired bootstrap's interval and two-sided p."""
    tests = {}
    for name, (first, other) in _resampled(error_km, other_error_km).items():
        rarer_side = min((first <= other).sum(), (first >= other).sum())
        tests[name] = {
            "difference": round(float(FIGURES[name](error_km) - FIGURES[name](other_error_km)), 2),
            "interval": _middle_95(first - other),
            "p": round(min(1.0, 2 * (int(rarer_side) + 1) / (N_RESAMPLES + 1)), 4),
        }
    return tests


def by_coverage(error_km: np.ndarray, confidence: np.ndarray) -> list[dict[str, Any]]:
    """The figures of the surest 10%, 20%, ... of the answers."""
    order = np.argsort(-np.nan_to_num(confidence), kind="stable")
    levels = []
    for percent in range(10, 101, 10):
        rows = order[: -(-len(order) * percent // 100)]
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
