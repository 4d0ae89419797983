"""From the chances of each mention's places to one place a mention, and to mentions that do not overlap."""

from typing import NamedTuple

import numpy as np

from geovw.geo.sphere import NEAR_KM
from geovw.runtime.compiled import Record, inner, kernel
from geovw.toponyms.index import DISTRICT, FORMS, REGION, squared_km_between
from geovw.toponyms.limits import Limits
from geovw.toponyms.matching import NOT_GIVEN
from geovw.toponyms.result import Toponyms

NOWHERE = -1
_ONLY_ALTERNATE = 1 << FORMS.index("alternate")
# These bound the work for a mention: which of its places are tried, and when and where a stand-in is sought.
_LEAST_TRIED_SHARE, _LEAST_UNLISTED, _LEAST_ANCHOR, _NEARBY_MENTIONS, _MAX_ANCHORS = 0.05, 0.05, 0.05, 20, 128


class Chosen(NamedTuple):
    """For each mention."""

    place: np.ndarray
    """A row of the gazetteer, or `NOWHERE`."""
    confidence: np.ndarray
    """The chance that the mention names a place within `NEAR_KM` of this one."""
    is_guess: np.ndarray
    """Whether this is another of the text's places, which stands in for one that the gazetteer lacks."""
    is_tagged: np.ndarray


def choose(limits: Limits, toponyms: Toponyms, places: np.ndarray, allowed: np.ndarray, *, spans_given: bool) -> Chosen:
    """`allowed` says which candidates may be answers. With `spans_given`, each span is tagged and nothing else."""
    place, confidence, is_guess, worth = _choose(limits, toponyms, places, allowed)
    is_tagged = toponyms.given != NOT_GIVEN if spans_given else _unrivalled(limits, toponyms, worth)
    return Chosen(place, confidence, is_guess, is_tagged)


@kernel
def _choose(limits: Limits, toponyms: Toponyms, places: np.ndarray, allowed: np.ndarray) -> tuple:
    n, start, chance = len(toponyms.chance), toponyms.start, toponyms.place_chance
    chosen, confidence = np.full(n, NOWHERE, np.int64), np.zeros(n, np.float64)
    is_guess, worth = np.zeros(n, np.bool_), np.zeros(n, np.float64)
    anchor, weight = np.empty(_MAX_ANCHORS, np.int64), np.empty(_MAX_ANCHORS, np.float64)
    for mention in range(n):
        unlisted, top = np.float64(toponyms.chance[mention]), 0.0
        for candidate in range(start[mention], start[mention + 1]):
            unlisted -= chance[candidate]
            worth[mention] += chance[candidate] * allowed[candidate]
            top = max(top, chance[candidate] * allowed[candidate])
        worth[mention] += limits.unlisted_worth * unlisted
        if worth[mention] < limits.least_tagged and toponyms.given[mention] == NOT_GIVEN:
            continue
        n_own, best = start[mention + 1] - start[mention], 0.0
        n_anchors = _anchors(limits, toponyms, mention, anchor, weight) if unlisted > _LEAST_UNLISTED or top == 0 else 0
        for option in range(n_own + n_anchors):
            is_own = option < n_own
            candidate = start[mention] + option if is_own else anchor[option - n_own]
            if not allowed[candidate] or (is_own and chance[candidate] < _LEAST_TRIED_SHARE * top):
                continue
            place, near = places[toponyms.place[candidate]], 0.0
            for other in range(start[mention], start[mention + 1]):
                near += chance[other] * (squared_km_between(place, places[toponyms.place[other]]) <= NEAR_KM**2)
            for other in range(n_anchors):
                near += unlisted * weight[other] * _share_near(place, places[toponyms.place[anchor[other]]])
            # Regions list their chief towns among their other names.
            is_borrowed = DISTRICT <= place.kind <= REGION and toponyms.forms[candidate] == _ONLY_ALTERNATE
            bonus = limits.own_chance_bonus * (limits.borrowed_name_share if is_borrowed else 1.0)
            merit = near + bonus * chance[candidate] * is_own
            if merit > best:
                best, confidence[mention] = merit, min(near, 1.0)
                chosen[mention], is_guess[mention] = toponyms.place[candidate], not is_own
        worth[mention] *= chosen[mention] != NOWHERE
    return chosen, confidence, is_guess, worth


@inner
def _anchors(limits: Limits, toponyms: Toponyms, mention: int, anchor: np.ndarray, weight: np.ndarray) -> int:
    """List the likely candidates of the other names nearby, with the chance that an unlisted place lies at each."""
    n, total = 0, limits.imagined_anchors
    for other in range(max(mention - _NEARBY_MENTIONS, 0), min(mention + _NEARBY_MENTIONS + 1, len(toponyms.chance))):
        if toponyms.document[other] != toponyms.document[mention] or toponyms.name[other] == toponyms.name[mention]:
            continue
        is_in_field = toponyms.field[other] == toponyms.field[mention]
        n_between = (
            abs(toponyms.first_token[other] - toponyms.first_token[mention]) if is_in_field else limits.halving_tokens
        )
        for candidate in range(toponyms.start[other], toponyms.start[other + 1]):
            if toponyms.place_chance[candidate] >= _LEAST_ANCHOR and n < _MAX_ANCHORS:
                anchor[n] = candidate
                weight[n] = toponyms.place_chance[candidate] / (1 + n_between / limits.halving_tokens)
                total += weight[n]
                n += 1
    for number in range(n):
        weight[number] *= limits.nearby_share / total
    return n


@inner
def _share_near(place: Record, anchor: Record) -> float:
    """Roughly, the share of the small places around an anchor that lie within `NEAR_KM` of a place."""
    squared_reach_km = NEAR_KM**2 + float(anchor.radius_km) ** 2
    return NEAR_KM**2 / squared_reach_km / (1 + (squared_km_between(place, anchor) / squared_reach_km) ** 2)


@kernel
def _unrivalled(limits: Limits, toponyms: Toponyms, worth: np.ndarray) -> np.ndarray:
    """The mentions worth tagging. Of two that overlap, one that holds the other stays, or else the likelier."""
    is_tagged, last = np.zeros(len(worth), np.bool_), -1
    first, stop = toponyms.first_token, toponyms.stop_token
    for mention in range(len(worth)):
        if worth[mention] < limits.least_tagged:
            continue
        if last >= 0 and first[last] <= first[mention] < stop[last]:
            if stop[mention] <= stop[last] or (first[mention] > first[last] and worth[mention] <= worth[last]):
                continue
            is_tagged[last] = False
        is_tagged[mention], last = True, mention
    return is_tagged
