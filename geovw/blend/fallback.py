"""What a model does with a text that is unlike its corpus.

A blend that was fitted on encyclopedia articles trusts a text's first name and its rarest words, and is wrong to do so
in a caption. So the less typical a text is, the more its answer comes from what holds for any text: its place names.
"""

from typing import NamedTuple

import numpy as np

from geovw.runtime.compiled import kernel, subroutine

# Shares of dev to treat as somewhat strange, widest first. The least typical part of each is wholly strange.
_SHARES_TRIED, _WHOLLY_STRANGE = (0.24, 0.12, 0.06, 0.02, 0.005), 0.33
# The share of dev's answers that falling back may spoil.
_TOLERATED_LOSS = 0.002
_USUAL_QUANTILE = 0.9


class Fallback(NamedTuple):
    """As it stands it is that of a model without dev documents, to which every text is strange."""

    strange_below: float = 1e9
    familiar_above: float = 1e9
    """Between these two typicalities a text's strangeness falls from 1 to 0."""
    usual_unknown_share: float = 1.0
    """Nine dev documents in ten have no greater share of unknown words."""
    doubt: float = 0.0
    """The chance that a text is unlike every dev document: 1 / (n + 2), by the rule of succession."""
    least_trust: float = 0.1
    """Even a text of nothing but unknown words needs an answer."""


@subroutine
def _strangeness(fallback: Fallback, typicality: float) -> float:
    if typicality >= fallback.familiar_above:
        return 0.0
    if typicality <= fallback.strange_below:
        return 1.0
    return (fallback.familiar_above - typicality) / (fallback.familiar_above - fallback.strange_below)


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
        strange = strangeness[document] = _strangeness(fallback, typicality[document])
        own, given, others, named = mass[document], standalone[document], np.float32(0), np.float32(0)
        for scale, slot in np.ndindex(own.shape):
            named += given[scale, slot]
            others += own[scale, slot] if given[scale, slot] == 0 else 0
        unusual = max(unknown_share[document] - fallback.usual_unknown_share, 0)
        trust = max(1 - unusual / (1 - fallback.usual_unknown_share), fallback.least_trust) if unusual else 1
        rest = trust * max(1 - named, 0) / others if others else 0
        for scale, slot in np.ndindex(own.shape):
            kept = 1 - strange + (strange * rest if given[scale, slot] == 0 else 0)
            own[scale, slot] = (1 - fallback.doubt) * kept * own[scale, slot] + strange * given[scale, slot]
    return strangeness


def fit_fallback(
    mass: np.ndarray, standalone: np.ndarray, typicality: np.ndarray, unknown_share: np.ndarray, is_near: np.ndarray
) -> Fallback:
    """Fall back as widely as dev shows to be harmless. `is_near` says which `(documents, slots)` are right."""
    usual = float(np.quantile(unknown_share, _USUAL_QUANTILE))

    def share_right(mass: np.ndarray) -> float:
        return np.take_along_axis(is_near, mass.sum(axis=1).argmax(axis=1)[:, None], axis=1).mean()

    for share in _SHARES_TRIED if standalone.any() else _SHARES_TRIED[-1:]:
        bounds = np.quantile(typicality, [_WHOLLY_STRANGE * share, share], method="lower").tolist()
        fallback, mixed = Fallback(*bounds, usual, 1 / (len(mass) + 2)), mass.copy()
        fall_back(fallback, mixed, standalone, typicality, unknown_share)
        if share_right(mixed) >= share_right(mass) - _TOLERATED_LOSS:
            break
    return fallback
