"""The places that each mention may mean, and what can be said of each pair without weighing the other names.

Features are shifted and divided to lie within a few units of 0. Any such numbers would do, but a change needs a refit.
"""

import numpy as np

from geovw.features.tokens import GAP_BREAK, Tokens
from geovw.runtime.compiled import Record, inner, kernel
from geovw.toponyms.cues import Cue
from geovw.toponyms.index import COUNTRY, FEATURE, N_FORMS, N_KINDS, REGION, TOWN, Index, squared_km_between
from geovw.toponyms.limits import Limits
from geovw.toponyms.mentions import LOGIT_UNIT, scaled_population
from geovw.toponyms.network import features

UNLISTED = -1
# The areas that a context names are noted in a small table, where a rare collision only adds a candidate.
_NAMED_AREAS_A_NAME, _AREA_SLOTS = 6, 4096
# A qualifier may come after a word or two, as in "Salem town in Ohio".
_TOKENS_BETWEEN, _NEARBY_MENTIONS, _ADJACENT_KM = 2, 8, 50.0
# How much the next name counts after a line break, after a word such as "in" or "county", and after other words.
_AFTER_BREAK, _AFTER_CUE, _AFTER_WORDS = 0.5, 0.8, 0.4
_FEATURE_REACH_RADII, _DOUBT_LOGIT = 1.5, 2

SUPPORT = features(
    "within_40_km within_150_km within_600_km within_2000_km same_district same_region same_country district_named"
    " region_named country_named inside named_otherwise"
)
"""How much of the chance of the other names' places stands in each relation to a place."""
ADJACENT = features("encloses enclosed near same_kind same_region same_country")
"""How the likeliest such place of the name on one side stands to a place: it encloses it, and so on."""
_OWN = features(
    "unlisted log_population below_largest log_rank log_radius log_names capital respaced speaks_language"
    " users_own first_language country_population region_population"
    " qualifier_follows is_qualified_otherwise qualifies_otherwise"
    # From the round before.
    " share_elsewhere qualified_elsewhere other_names other_regions other_countries",
    kind=N_KINDS,
    forms=N_FORMS,
)
PAIR = np.dtype([("own", _OWN), ("before", ADJACENT), ("after", ADJACENT), ("support", SUPPORT), ("lead", SUPPORT)])
"""`lead` is `support` less the most that any of the name's places has."""


@kernel
def list_candidates(
    limits: Limits, index: Index, passages: np.ndarray, matches: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mention i's candidates are `entry[start[i]:start[i + 1]]`. The first is `UNLISTED`: a place that is not known.

    Mentions of one name in one context get the same list.
    """
    start, entry = np.zeros(len(matches) + 1, np.int64), np.empty(len(matches) * (2 * limits.namesakes + 1), np.int64)
    named_in, first, n = np.full(_AREA_SLOTS, -1, np.int64), 0, 0
    while first < len(matches):
        stop = context_end(passages, matches, first)
        for match in matches[first:stop]:
            for row in range(match.first_entry, min(match.stop_entry, match.first_entry + _NAMED_AREAS_A_NAME)):
                if index.places[index.entries[row].place].kind != TOWN:
                    named_in[index.entries[row].place % _AREA_SLOTS] = first
        for number in range(first, stop):
            match = matches[number]
            entry[n], n = UNLISTED, n + 1
            for row in range(match.first_entry, min(match.stop_entry, match.first_entry + limits.namesakes)):
                entry[n], n = row, n + 1
            for is_wide in range(2):
                for row in range(match.first_entry + limits.namesakes, match.stop_entry):
                    place = index.places[index.entries[row].place]
                    in_region = first in (named_in[place.district % _AREA_SLOTS], named_in[place.region % _AREA_SLOTS])
                    in_country = not in_region and named_in[place.country % _AREA_SLOTS] == first
                    if (in_country if is_wide else in_region) and n - start[number] <= 2 * limits.namesakes:
                        entry[n], n = row, n + 1
            start[number + 1] = n
        first = stop
    return start, entry[:n]


@inner
def context_end(passages: np.ndarray, matches: np.ndarray, first: int) -> int:
    """The number of the first match after `first` that is in another context."""
    stop = first + 1
    while stop < len(matches) and passages[matches[stop].passage].context == passages[matches[first].passage].context:
        stop += 1
    return stop


@kernel
def describe_pairs(
    index: Index,
    tokens: Tokens,
    passages: np.ndarray,
    matches: np.ndarray,
    mentions: np.ndarray,
    start: np.ndarray,
    entry: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's place, the forms of its name, and its `PAIR` but for what other names' chances give."""
    place, pairs = np.full(len(entry), UNLISTED, np.int32), np.zeros(len(entry), PAIR)
    forms = np.empty(len(entry), np.uint8)
    for number, match in enumerate(matches):
        pairs[start[number]].own.unlisted = 1
        for pair in range(start[number] + 1, start[number + 1]):
            place[pair], forms[pair] = index.entries[entry[pair]].place, index.entries[entry[pair]].forms
            _note_place(pairs[pair].own, index, match, entry[pair], passages[match.passage].language)
    for left in range(len(matches)):
        for right in range(left + 1, min(left + _NEARBY_MENTIONS, len(matches))):
            closeness = _closeness(tokens, matches[left], matches[right], mentions[left].after)
            if closeness > 0:
                weights = closeness * _chance(mentions[left]), closeness * _chance(mentions[right])
                _note_adjacent(pairs, index.places, place, start, left, right, weights)
    for number in range(len(matches)):
        qualified = qualifies = np.float32(0)
        for pair in range(start[number], start[number + 1]):
            qualified = max(qualified, pairs[pair].after.encloses)
            qualifies = max(qualifies, pairs[pair].before.enclosed)
        for pair in range(start[number], start[number + 1]):
            own = pairs[pair].own
            own.is_qualified_otherwise = qualified - pairs[pair].after.encloses
            own.qualifies_otherwise = qualifies - pairs[pair].before.enclosed
    return place, forms, pairs


@inner
def _note_place(own: Record, index: Index, match: Record, row: int, language: int) -> None:
    own.users_own = index.places[index.entries[row].place].is_users_own
    if own.users_own:
        row = _largest_town_up_to(index, match, row)
    entry = index.entries[row]
    place, largest = index.places[entry.place], index.places[index.entries[match.first_entry].place]
    own.log_population, own.log_rank = scaled_population(place.log_population), np.log1p(row - match.first_entry) / 2
    own.below_largest = scaled_population(largest.log_population) - own.log_population
    own.log_radius, own.log_names = np.log1p(place.radius_km) / 3, np.log(place.n_names) / 2
    own.capital, own.respaced = place.is_capital, not entry.spacings & match.spacing
    spoken, own.kind[place.kind] = index.languages[place.tongue], 1
    own.speaks_language, own.first_language = spoken.all >> language & 1, spoken.first >> language & 1
    if place.country >= 0:
        own.country_population = scaled_population(index.places[place.country].log_population) - 2
    if place.region >= 0:
        own.region_population = scaled_population(index.places[place.region].log_population) - 1
    for form in range(N_FORMS):
        own.forms[form] = entry.forms >> form & 1


@inner
def _largest_town_up_to(index: Index, match: Record, own_row: int) -> int:
    """To its user, an own place is as well known as any city of its name, so it is described as that city is."""
    for row in range(match.first_entry, own_row):
        if index.places[index.entries[row].place].kind == TOWN:
            return row
    return own_row


@inner
def _chance(mention: Record) -> float:
    """The first pass's chance that a mention is a place name, with the benefit of the doubt."""
    return 1 / (1 + np.exp(-_DOUBT_LOGIT - LOGIT_UNIT * mention.own.logit))


@inner
def _closeness(tokens: Tokens, left: Record, right: Record, after_left: Record) -> float:
    """1 if nothing but punctuation parts two matches, less if a word or two do, and else 0."""
    n_between = right.first - left.stop
    if left.passage != right.passage or not 0 <= n_between <= _TOKENS_BETWEEN:
        return 0.0
    if n_between == 0:
        return _AFTER_BREAK if tokens.gap[right.first] & GAP_BREAK else 1.0
    if n_between == 1 and after_left.cue[Cue.NONE.value] == after_left.cue[Cue.AND.value] == 0:
        return _AFTER_CUE
    return _AFTER_WORDS


@inner
def _note_adjacent(
    pairs: np.ndarray,
    places: np.ndarray,
    place: np.ndarray,
    start: np.ndarray,
    left: int,
    right: int,
    weights: tuple[float, float],
) -> None:
    """Relate every candidate of a mention to every one of the next. A lesser namesake counts for less."""
    for b in range(start[right] + 1, start[right + 1]):
        second = places[place[b]]
        right_weight = weights[1] / (1 + max(pairs[b].own.below_largest, 0) / 2)
        for a in range(start[left] + 1, start[left + 1]):
            first = places[place[a]]
            if place[a] != place[b] and (first.country == second.country or max(first.kind, second.kind) >= COUNTRY):
                left_weight = weights[0] / (1 + max(pairs[a].own.below_largest, 0) / 2)
                _relate(pairs[a].after, first, place[a], second, place[b], right_weight)
                _relate(pairs[b].before, second, place[b], first, place[a], left_weight)
        if b == start[right] + 1 and REGION <= second.kind <= COUNTRY:
            for a in range(start[left], start[left + 1]):
                pairs[a].own.qualifier_follows = max(pairs[a].own.qualifier_follows, weights[1])


@inner
def _relate(side: Record, own: Record, own_row: int, other: Record, other_row: int, weight: float) -> None:
    squared_km = squared_km_between(own, other)
    side.encloses = max(side.encloses, weight * encloses(other, other_row, own, squared_km))
    side.enclosed = max(side.enclosed, weight * encloses(own, own_row, other, squared_km))
    if own.kind != COUNTRY and other.kind != COUNTRY:
        side.near = max(side.near, weight / (1 + squared_km / _ADJACENT_KM**2))
    side.same_kind = max(side.same_kind, weight * (own.kind == other.kind))
    side.same_region = max(side.same_region, weight * (own.region == other.region >= 0))
    side.same_country = max(side.same_country, weight * (own.country == other.country))


@inner
def encloses(outer: Record, outer_row: int, place: Record, squared_km: float) -> bool:
    """An area encloses what belongs to it, and a feature whatever is smaller and lies about within its radius."""
    if outer.kind == FEATURE:
        return place.radius_km < outer.radius_km and squared_km < (_FEATURE_REACH_RADII * outer.radius_km) ** 2
    return place.country == outer_row or place.region == outer_row or place.district == outer_row
