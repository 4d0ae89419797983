"""What a text's other names say of each candidate, given the chances that the round before gave their places."""

import numpy as np

from geovw.runtime.compiled import Record, inner, kernel
from geovw.toponyms.candidates import SUPPORT, context_end
from geovw.toponyms.matching import NOT_GIVEN

_N_SUPPORTS = len(SUPPORT.names or ())
# A place less likely than the first supports nothing, and less support than the second counts as none.
_LEAST_CHANCE, _LEAST_SUPPORT = 0.002, 0.001
# Anchors are the likely places of a context, held as rows of numbers so that sums over them use vector instructions.
_X, _Y, _Z, _CHANCE, _LOCAL_CHANCE, _REGIONAL_CHANCE = range(6)
_NAME, _PLACE, _DISTRICT, _REGION, _COUNTRY = range(5)
# An anchor much wider than these says little of what lies near its middle.
_LOCAL_KM, _REGIONAL_KM = 120.0, 600.0
_NO_AREA = -2


@kernel
def chances(
    logit: np.ndarray, start: np.ndarray, matches: np.ndarray, pairs: np.ndarray, own_log_odds: float
) -> np.ndarray:
    """The softmax over each mention's candidates and its being no place, whose logit is 0 unless the span was given."""
    chance = np.empty(len(logit), np.float32)
    for mention in range(len(matches)):
        no_place = 0.0 if matches[mention].given == NOT_GIVEN else -np.inf
        top = no_place
        for pair in range(start[mention], start[mention + 1]):
            logit[pair] += own_log_odds * pairs[pair].own.users_own
            top = max(top, logit[pair])
        total = np.exp(no_place - top)
        for pair in range(start[mention], start[mention + 1]):
            chance[pair] = np.exp(np.float32(logit[pair] - top))
            total += chance[pair]
        for pair in range(start[mention], start[mention + 1]):
            chance[pair] /= total
    return chance


@kernel
def note_context(
    places: np.ndarray,
    passages: np.ndarray,
    matches: np.ndarray,
    first_of_name: np.ndarray,
    start: np.ndarray,
    place: np.ndarray,
    chance: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Fill in the fields of `pairs` that depend on `chance`. A name counts once, however often it is repeated."""
    pooled = _pool_repeats(first_of_name, start, chance, pairs)
    amounts = np.empty((_REGIONAL_CHANCE + 1, len(place)), np.float32)
    rows = np.empty((_COUNTRY + 1, len(place)), np.int32)
    support, most = np.zeros(1, SUPPORT), np.zeros(1, SUPPORT)
    support_values, most_values = support.view(np.float32), most.view(np.float32)
    first = 0
    while first < len(matches):
        stop, n = context_end(passages, matches, first), 0
        for name in range(first, stop):
            for pair in range(start[name] + 1, start[name + 1]):
                if pooled[pair] >= _LEAST_CHANCE:
                    _anchor(amounts, rows, n, places[place[pair]], place[pair], name, pooled[pair])
                    n += 1
        for name in range(first, stop):
            if first_of_name[name] != name:
                _copy_support(pairs, start[first_of_name[name]], start[name], start[name + 1])
                continue
            _note_totals(pairs, start[name], start[name + 1], amounts, rows, n, name)
            most_values[:] = 0
            for pair in range(start[name] + 1, start[name + 1]):
                _sum_support(support[0], amounts, rows, n, places[place[pair]], place[pair], name)
                for column in range(_N_SUPPORTS):
                    support_values[column] = _scaled(support_values[column])
                    most_values[column] = max(most_values[column], support_values[column])
                pairs[pair].support = support[0]
            for pair in range(start[name], start[name + 1]):
                support[0] = pairs[pair].support
                for column in range(_N_SUPPORTS):
                    support_values[column] -= most_values[column]
                pairs[pair].lead = support[0]
        first = stop


@inner
def _scaled(support: np.float32) -> np.float32:
    """A fourth root, which spreads out small values as a logarithm would, but is quicker and keeps 0 for none."""
    if support < np.float32(_LEAST_SUPPORT):
        return np.float32(0)
    return np.sqrt(np.sqrt(support))


@kernel
def _pool_repeats(first_of_name: np.ndarray, start: np.ndarray, chance: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Each place's greatest chance under a name, at the name's first mention. Also tells each mention of the others."""
    pooled, total = np.zeros(len(chance), np.float32), np.zeros(len(chance), np.float32)
    qualified, mass = np.zeros(len(chance), np.float32), np.zeros(len(first_of_name), np.float32)
    for mention, name in enumerate(first_of_name):
        for pair in range(start[mention], start[mention + 1]):
            same = pair - start[mention] + start[name]
            pooled[same], total[same] = max(pooled[same], chance[pair]), total[same] + chance[pair]
            qualified[same] = max(qualified[same], pairs[pair].after.encloses)
            mass[name] += chance[pair]
    for mention, name in enumerate(first_of_name):
        others = mass[name]
        for pair in range(start[mention], start[mention + 1]):
            others -= chance[pair]
        for pair in range(start[mention], start[mention + 1]):
            same, own = pair - start[mention] + start[name], pairs[pair].own
            own.share_elsewhere = _scaled(np.float32((total[same] - chance[pair]) / (others + 0.5)))
            own.qualified_elsewhere = qualified[same] - pairs[pair].after.encloses
    return pooled


@inner
def _anchor(amounts: np.ndarray, rows: np.ndarray, n: int, place: Record, row: int, name: int, chance: float) -> None:
    amounts[_X, n], amounts[_Y, n], amounts[_Z, n], amounts[_CHANCE, n] = place.x_km, place.y_km, place.z_km, chance
    amounts[_LOCAL_CHANCE, n] = chance / (1 + (place.radius_km / _LOCAL_KM) ** 2)
    amounts[_REGIONAL_CHANCE, n] = chance / (1 + (place.radius_km / _REGIONAL_KM) ** 2)
    rows[_NAME, n], rows[_PLACE, n] = name, row
    rows[_DISTRICT, n], rows[_REGION, n], rows[_COUNTRY, n] = place.district, place.region, place.country


@inner
def _sum_support(
    support: Record, amounts: np.ndarray, rows: np.ndarray, n: int, place: Record, row: np.int32, name: int
) -> None:
    """Sum the chances of the first `n` anchors but the name's own. Nearness is 1 / (1 + (d / scale) ** 2) ** 2."""
    zero, one = np.float32(0), np.float32(1)
    x_km, y_km, z_km, own_name = np.float32(place.x_km), np.float32(place.y_km), np.float32(place.z_km), np.int32(name)
    at_40 = at_150 = at_600 = at_2000 = zero
    for anchor in range(n):
        x, y, z = amounts[_X, anchor] - x_km, amounts[_Y, anchor] - y_km, amounts[_Z, anchor] - z_km
        squared_km, counts = x * x + y * y + z * z, np.float32(rows[_NAME, anchor] != own_name)
        at_40 += counts * amounts[_LOCAL_CHANCE, anchor] / (one + squared_km * np.float32(40.0**-2)) ** 2
        at_150 += counts * amounts[_LOCAL_CHANCE, anchor] / (one + squared_km * np.float32(150.0**-2)) ** 2
        at_600 += counts * amounts[_REGIONAL_CHANCE, anchor] / (one + squared_km * np.float32(600.0**-2)) ** 2
        at_2000 += counts * amounts[_CHANCE, anchor] / (one + squared_km * np.float32(2000.0**-2)) ** 2
    support.within_40_km, support.within_150_km = at_40, at_150
    support.within_600_km, support.within_2000_km = at_600, at_2000
    district, region, country = _area(place.district), _area(place.region), _area(place.country)
    in_district = in_region = in_country = is_district = is_region = is_country = inside = itself = zero
    for anchor in range(n):
        other, weight = rows[_PLACE, anchor], amounts[_CHANCE, anchor] * np.float32(rows[_NAME, anchor] != own_name)
        itself += weight * np.float32(other == row)
        weight *= np.float32(other != row)
        its_district, its_region, its_country = rows[_DISTRICT, anchor], rows[_REGION, anchor], rows[_COUNTRY, anchor]
        in_district += weight * np.float32(its_district == district)
        in_region += weight * np.float32(its_region == region)
        in_country += weight * np.float32(its_country == country)
        is_district += weight * np.float32(other == district)
        is_region += weight * np.float32(other == region)
        is_country += weight * np.float32(other == country)
        inside += weight * np.float32((its_district == row) | (its_region == row) | (its_country == row))
    support.same_district, support.same_region, support.same_country = in_district, in_region, in_country
    support.district_named, support.region_named, support.country_named = is_district, is_region, is_country
    support.inside, support.named_otherwise = inside, itself


@inner
def _area(row: np.int32) -> np.int32:
    """Two places without a district do not share one."""
    return np.int32(row if row >= 0 else _NO_AREA)


@inner
def _note_totals(
    pairs: np.ndarray, first: int, stop: int, amounts: np.ndarray, rows: np.ndarray, n: int, name: int
) -> None:
    """How much there is that could have supported a name's places."""
    names = regions = countries = np.float32(0)
    for anchor in range(n):
        weight = amounts[_CHANCE, anchor] * np.float32(rows[_NAME, anchor] != name)
        names += weight
        regions += weight * np.float32(rows[_REGION, anchor] == rows[_PLACE, anchor])
        countries += weight * np.float32(rows[_COUNTRY, anchor] == rows[_PLACE, anchor])
    for pair in range(first, stop):
        own = pairs[pair].own
        own.other_names, own.other_regions, own.other_countries = _scaled(names), _scaled(regions), _scaled(countries)


@inner
def _copy_support(pairs: np.ndarray, source: int, first: int, stop: int) -> None:
    for pair in range(first, stop):
        own, same = pairs[pair].own, pairs[source + pair - first]
        pairs[pair].support, pairs[pair].lead = same.support, same.lead
        own.other_names, own.other_regions = same.own.other_names, same.own.other_regions
        own.other_countries = same.own.other_countries
