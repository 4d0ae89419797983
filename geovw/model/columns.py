"""Answers as the columns that users see."""

from typing import Any

import numpy as np

from geovw.blend.combiner import Answers
from geovw.model.locator import Locator

_CONFIDENCE_DECIMALS, _LEAST_RADIUS_KM = 4, 0.1
_OF_ANSWER = (
    "lat", "lon", "place", "country", "admin1", "confidence", "radius_km", "city",
    "country_name", "admin1_name", "place_km", "place_kind",
)  # fmt: skip
_OF_ALTERNATIVES = ("lat", "lon", "place", "country", "confidence", "admin1_name", "place_km", "place_kind")

Columns = dict[str, Any]
"""Answers by column: an array of floats with NaN for nothing, or a list of strings with None."""


def answer_columns(locator: Locator, answers: Answers, min_confidence: float = 0, *, cities: bool) -> Columns:
    """An answer below `min_confidence` keeps only its confidence."""
    is_sure, result = answers.confidence[:, 0] >= min_confidence, dict[str, Any]()
    for rank, (site, chance) in enumerate(zip(answers.site.T, answers.confidence.T, strict=True), 1):
        shown = np.where(is_sure, site, -1)
        columns = locator.labels.columns(locator.sites, shown, answers.offset_km[:, rank - 1])
        has_confidence = (shown if rank > 1 else site) >= 0
        columns["confidence"] = np.where(has_confidence, chance.round(_CONFIDENCE_DECIMALS), np.nan)
        if rank > 1:
            result |= {f"{name}_{rank}": columns[name] for name in _OF_ALTERNATIVES}
        else:
            columns["radius_km"] = np.where(
                shown >= 0, np.maximum(answers.radius_km.round(1), _LEAST_RADIUS_KM), np.nan
            )
            columns |= {"city": locator.labels.cities(shown)} if cities else {}
            result |= {name: columns[name] for name in _OF_ANSWER if name in columns}
    return result
