"""Answers as the columns that users see."""

from typing import Any

import numpy as np

from geovw.blend.combiner import Answers
from geovw.evidence.sites import UNITS_PER_DEGREE
from geovw.model.locator import Locator

_CONFIDENCE_DECIMALS, _LEAST_RADIUS_KM = 4, 0.1
_OF_ALTERNATIVES = ("lat", "lon", "place", "country", "confidence")

Columns = dict[str, Any]
"""Answers by column: an array of floats with NaN for nothing, or a list of strings with None."""


def answer_columns(locator: Locator, answers: Answers, min_confidence: float = 0, *, cities: bool) -> Columns:
    """An answer below `min_confidence` keeps only its confidence."""
    sites, is_sure, result = locator.sites, answers.confidence[:, 0] >= min_confidence, dict[str, Any]()
    for rank, (site, chance) in enumerate(zip(answers.site.T, answers.confidence.T, strict=True), 1):
        shown = is_sure & (site >= 0)
        lat, lon = np.where(shown, sites.position[site].T / UNITS_PER_DEGREE, np.nan)
        labels = locator.labels.columns(np.where(shown, sites.label[site], -1))
        city = labels.pop("city")
        confidence = np.where(shown if rank > 1 else site >= 0, chance.round(_CONFIDENCE_DECIMALS), np.nan)
        columns = {"lat": lat, "lon": lon, **labels, "confidence": confidence}
        if rank > 1:
            result |= {f"{name}_{rank}": columns[name] for name in _OF_ALTERNATIVES}
        else:
            radius_km = np.where(shown, np.maximum(answers.radius_km.round(1), _LEAST_RADIUS_KM), np.nan)
            result |= columns | {"radius_km": radius_km} | ({"city": city} if cities else {})
    return result
