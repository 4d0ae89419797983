"""What a model does with a text that is unlike its corpus.

A blend that was fitted on encyclopedia articles trusts a text's first name and its rarest words, and is wrong to do so
in a caption. So the less typical a text is, the more its answer comes from what holds for any text: its place names.
"""

from typing import NamedTuple

import numpy as np

from geovw.geo.sphere import NEAR_KM
from geovw.runtime.compiled import kernel, subroutine

# Shares of dev to treat as somewhat strange, widest first. The least typical part of each is as strange as can be.
_SHARES_TRIED, _STRANGEST_PART = (0.24, 0.12, 0.06, 0.02, 0.005), 0.15
# A trained blend keeps a say, enough to settle what the names leave open and to overrule a doubtful one.
_STRANGEST, _LEAST_NAME_ODDS = 0.8, 0.1
# Falling back may spoil this share of dev's answers, and raise their mean error by this factor.
_TOLERATED_LOSS, _TOLERATED_ERROR_RATIO = 0.007, 1.3
_USUAL_QUANTILE = 0.9
# `unnamed_trust` falls between these two values as dev's mean standalone mass rises between these.
_UNNAMED_TRUST, _NAMED_MASS = (1.0, 0.15), (0.5, 0.9)


class Fallback(NamedTuple):
    """As it stands it is that of a model without dev documents, to which every text is strange."""

    strange_below: float = 1e9
    familiar_above: float = 1e9
    """Between these two typicalities a text's strangeness falls from `strangest` to 0."""
    strangest: float = 1.0
    usual_unknown_share: float = 1.0
    """Nine dev documents in ten have no greater share of unknown words."""
    unnamed_trust: float = 0.1
    """What is kept of the blend's opinion of a strange text that names no place. If dev's texts all name theirs, the
    blend has never learned to doubt."""
    least_name_odds: float = 1.0
    backing_power: float = 0.25
    """The names' odds are multiplied by the blend's mass on them to this power, but by no less than the least."""
    doubt: float = 0.0
    """The chance that a text is unlike every dev document: 1 / (n + 2), by the rule of succession."""
    strange_unusual_share: float = 0.6
    """A text is wholly strange once its unknown words go this far from their usual share to all of it."""
    least_trust: float = 0.1
    """Even a text of nothing but unknown words needs an answer."""


@subroutine
def _atypicality(fallback: Fallback, typicality: float) -> float:
    if typicality >= fallback.familiar_above:
        return 0.0
    way = (fallback.familiar_above - typicality) / (fallback.familiar_above - fallback.strange_below)
    return fallback.strangest * min(way, 1)


@subroutine
def _name_factor(fallback: Fallback, named: float, backed: float, unusual: float) -> float:
    """What the standalone mass `named` is multiplied by, given the blend's own mass `backed` on the same slots.

    A corpus that knows a text's words and backs none of its names, as with "tango" for Tanggu, lowers their odds.
    """
    odds = max(fallback.least_name_odds, backed**fallback.backing_power, unusual / fallback.strange_unusual_share)
    return 1.0 if odds >= 1 else odds / (odds * named + max(1 - named, 0.0))


@kernel
def fall_back(
    fallback: Fallback, mass: np.ndarray, standalone: np.ndarray, typicality: np.ndarray, unknown_share: np.ndarray
) -> np.ndarray:
    """Turn the blend's `(documents, scales, slots)` mass into (1 - s) mass + s (standalone + trust * rest) in place.

    s is a document's strangeness, which is returned. `rest` is the blend's mass on the other slots, scaled to what
    the standalone mass leaves. `trust` falls as unknown words pass their usual share. Mass that is lost is anywhere.
    """
    strangeness = np.empty(len(mass))
    for document in range(len(mass)):
        excess = unknown_share[document] - fallback.usual_unknown_share
        unusual = excess / (1 - fallback.usual_unknown_share) if excess > 0 else 0.0
        # Common words can make any text of the corpus's language look typical, so unknown ones count too.
        by_unknown = min(unusual / fallback.strange_unusual_share, 1.0) ** 2
        strange = strangeness[document] = max(_atypicality(fallback, typicality[document]), by_unknown)
        own, given, others, named = mass[document], standalone[document], 0.0, 0.0
        for scale, slot in np.ndindex(own.shape):
            named += given[scale, slot]
            others += own[scale, slot] if given[scale, slot] == 0 else 0
        of_names = _name_factor(fallback, named, max(1 - others, 0.0), unusual)
        trust = fallback.unnamed_trust * max(1 - unusual, fallback.least_trust)
        rest = trust * max(1 - of_names * named, 0.0) / others if others else 0
        for scale, slot in np.ndindex(own.shape):
            kept = 1 - strange + (strange * rest if given[scale, slot] == 0 else 0)
            own[scale, slot] = (1 - fallback.doubt) * kept * own[scale, slot] + strange * of_names * given[scale, slot]
    return strangeness


def fit_fallback(
    mass: np.ndarray, standalone: np.ndarray, typicality: np.ndarray, unknown_share: np.ndarray, error_km: np.ndarray
) -> Fallback:
    """Fall back as widely as dev shows to be harmless. `error_km` is that of each `(documents, slots)` candidate."""
    usual = float(np.quantile(unknown_share, _USUAL_QUANTILE))

    def errors_km(mass: np.ndarray) -> np.ndarray:
        return np.take_along_axis(error_km, mass.sum(axis=1).argmax(axis=1)[:, None], axis=1)

    unnamed_trust = float(np.interp(standalone.sum() / len(standalone), _NAMED_MASS, _UNNAMED_TRUST))
    before_km, has_names = errors_km(mass), standalone.any()
    for share in _SHARES_TRIED if has_names else _SHARES_TRIED[-1:]:
        lowest, highest = np.quantile(typicality, [_STRANGEST_PART * share, share], method="lower").tolist()
        fallback, mixed = (
            Fallback(lowest, highest, _STRANGEST, usual, unnamed_trust, _LEAST_NAME_ODDS, doubt=1 / (len(mass) + 2)),
            mass.copy(),
        )
        fall_back(fallback, mixed, standalone, typicality, unknown_share)
        after_km = errors_km(mixed)
        loss = (before_km <= NEAR_KM).mean() - (after_km <= NEAR_KM).mean()
        if loss <= _TOLERATED_LOSS and after_km.mean() <= _TOLERATED_ERROR_RATIO * before_km.mean():
            break
    return fallback
