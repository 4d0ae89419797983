"""From every name's possible places to a document's few candidates, each described by how the text names it."""

from typing import NamedTuple

import numpy as np

from geovw.runtime.compiled import Record, best, inner, kernel, numbered
from geovw.toponyms.candidates import encloses
from geovw.toponyms.index import COUNTRY, DISTRICT, FEATURE, FORMS, REGION, TOWN, squared_km_between
from geovw.toponyms.offsets import Relation
from geovw.toponyms.result import Toponyms
from geovw.toponyms.variants import EXACT, PART

_OF_NAME = """chance log_odds log_share name_chance log_times log_position names_before opens_field ends_field
    several_words in_field_1 in_later_field demonym code inexact part_of_name qualified qualifies"""
_OF_RELATION = "near offshore beyond in_part log_offset_km moved"
_OF_PLACE = "town district region country feature log_radius log_population capital"
_OF_OTHERS = "finer_inside coarser_around agree_near agree_around agree_widely disagree"
_OF_TEXT = "log_tokens log_names unlisted best_chance nowhere"
NAME_COLUMNS = " ".join([_OF_NAME, _OF_RELATION, _OF_PLACE, _OF_OTHERS, _OF_TEXT]).split()
COLUMN = numbered(NAME_COLUMNS)
_SUMS = tuple(NAME_COLUMNS.index(name) for name in _OF_OTHERS.split())
_DEMONYM = 1 << FORMS.index("demonym")
_CODES = 1 << FORMS.index("code") | 1 << FORMS.index("initials")


class PlaceConstants(NamedTuple):
    n_slots: int = 12
    max_tokens: int = 1000
    """The names in a field's first so many tokens are enough to tell where it is, and bound a long text's cost."""
    least_chance: float = 1e-4
    cells_consulted: int = 6
    cell_weight: float = 0.5
    least_belief: float = 0.003
    """Candidates are picked by log(chance) + cell_weight log(least_belief + the cells' probability about the place)."""
    position_weight: float = 0.4
    """And less this times the log of the name's position, as a text tends to begin with what it is about."""
    region_log_prior: float = 3.0
    """What a place gains for lying in the region that the user named."""
    agreement_km: np.ndarray = np.array([40, 200, 900], np.float32)
    """The distances within which another name agrees with a place."""
    least_width_km: float = 3.0
    width_per_radius: float = 0.5
    width_per_offset: float = 0.3
    """How far the truth strays from a place, for its size and for a distance that the text gives."""
    least_explaining_chance: float = 0.2


class Slots(NamedTuple):
    """`(documents, slots)` arrays. One more slot than there are places stands for anywhere else."""

    place: np.ndarray
    """-1 marks an empty slot."""
    mention: np.ndarray
    width_km: np.ndarray
    columns: np.ndarray
    """`(documents, NAME_COLUMNS + 1, slots + 1)`, of which the last column is 1."""


@kernel
def fill_slots(
    toponyms: Toponyms, places: np.ndarray, priority: np.ndarray, spans: tuple, constants: PlaceConstants
) -> Slots:
    """Each document's distinct places of greatest `priority`. `spans` are its fields' first and stop tokens."""
    (starts, stops), n_slots = spans, constants.n_slots
    shape = len(starts), n_slots
    columns = np.zeros((len(starts), len(COLUMN) + 1, n_slots + 1), np.float32)
    out = Slots(np.full(shape, -1, np.int32), np.zeros(shape, np.int64), np.ones(shape, np.float32), columns)
    # A place that is named several times takes one slot, so more are looked at than are kept.
    chosen, pair_of, first = np.empty(4 * n_slots, np.int64), np.empty(n_slots, np.int64), 0
    mention_of = np.empty(len(priority), np.int64)
    for document in range(len(starts)):
        stop, n = first, 0
        while stop < len(toponyms.document) and toponyms.document[stop] == document:
            mention_of[toponyms.start[stop] : toponyms.start[stop + 1]] = stop
            stop += 1
        low, high, own = toponyms.start[first], toponyms.start[stop], columns[document]
        for rank in range(best(priority[low:high], high - low, len(chosen), chosen)):
            pair, slot = low + chosen[rank], 0
            while slot < n and out.place[document, slot] != toponyms.place[pair]:
                slot += 1
            if slot == n and n < n_slots and priority[pair] > -np.inf:
                out.place[document, n], out.mention[document, n], pair_of[n] = (
                    toponyms.place[pair],
                    mention_of[pair],
                    pair,
                )
                n += 1
            if slot < n:
                own[COLUMN.log_times, slot] += 1
                own[COLUMN.chance, slot] = max(own[COLUMN.chance, slot], toponyms.place_chance[pair])
                own[COLUMN.qualified, slot] = max(own[COLUMN.qualified, slot], toponyms.qualified[pair])
        for slot in range(n):
            mention, place = out.mention[document, slot], places[out.place[document, slot]]
            field = toponyms.field[mention]
            span = starts[document, field], stops[document, field]
            _describe_name(toponyms, first, mention, pair_of[slot], span, constants.least_chance, own, slot)
            offset_km = _describe_relation(toponyms, mention, own, slot)
            _describe_place(place, own, slot)
            width_km = constants.width_per_radius * place.radius_km + constants.width_per_offset * offset_km
            out.width_km[document, slot] = max(width_km, constants.least_width_km)
        _describe_others(toponyms, places, out.place[document, :n], out.mention[document], constants.agreement_km, own)
        _describe_text(toponyms, first, stop, n, stops[document, 0] - starts[document, 0], own)
        first = stop
    return out


@inner
def _describe_name(
    toponyms: Toponyms, first: int, mention: int, pair: int, span: tuple, least: float, out: np.ndarray, slot: int
) -> None:
    """`first` is the document's first mention, and `span` the tokens of this mention's field."""
    chance, field, first_token = out[COLUMN.chance, slot], toponyms.field[mention], toponyms.first_token[mention]
    names_before = 0.0
    for other in range(first, mention):
        if toponyms.field[other] == field and toponyms.stop_token[other] <= first_token:
            names_before += toponyms.chance[other]
    out[COLUMN.log_odds, slot] = np.log((chance + least) / (1 + 2 * least - min(chance, 1)))
    out[COLUMN.log_share, slot] = np.log(toponyms.place_chance[pair] / toponyms.chance[mention] + least)
    out[COLUMN.name_chance, slot] = toponyms.chance[mention]
    out[COLUMN.log_times, slot] = np.log(out[COLUMN.log_times, slot])
    out[COLUMN.log_position, slot] = np.log1p(first_token - span[0])
    out[COLUMN.names_before, slot] = np.log1p(names_before)
    out[COLUMN.opens_field, slot] = first_token == span[0]
    out[COLUMN.ends_field, slot] = toponyms.stop_token[mention] == span[1]
    out[COLUMN.several_words, slot] = toponyms.stop_token[mention] > first_token + 1
    out[COLUMN.in_field_1, slot], out[COLUMN.in_later_field, slot] = field == 1, field > 1
    out[COLUMN.demonym, slot] = toponyms.forms[pair] == _DEMONYM
    out[COLUMN.code, slot] = toponyms.forms[pair] & ~_CODES == 0
    out[COLUMN.inexact, slot] = toponyms.likeness[mention] != EXACT
    out[COLUMN.part_of_name, slot] = toponyms.likeness[mention] == PART
    out[COLUMN.qualifies, slot] = toponyms.qualifies[pair]


@inner
def _describe_relation(toponyms: Toponyms, mention: int, out: np.ndarray, slot: int) -> float:
    """Returns the distance that the text gives, or 0."""
    relation, offset_km = toponyms.relation[mention], toponyms.offset_km[mention]
    offset_km = offset_km if offset_km > 0 else 0.0
    out[COLUMN.near, slot], out[COLUMN.offshore, slot] = relation == Relation.NEAR, relation == Relation.OFFSHORE
    out[COLUMN.beyond, slot], out[COLUMN.in_part, slot] = relation == Relation.BEYOND, relation == Relation.PART
    out[COLUMN.log_offset_km, slot] = np.log1p(offset_km)
    out[COLUMN.moved, slot] = offset_km > 0 and toponyms.bearing_degrees[mention] >= 0
    return offset_km


@inner
def _describe_place(place: Record, out: np.ndarray, slot: int) -> None:
    out[COLUMN.town, slot], out[COLUMN.district, slot] = place.kind == TOWN, place.kind == DISTRICT
    out[COLUMN.region, slot], out[COLUMN.country, slot] = place.kind == REGION, place.kind == COUNTRY
    out[COLUMN.feature, slot], out[COLUMN.capital, slot] = place.kind == FEATURE, place.is_capital
    out[COLUMN.log_radius, slot] = np.log1p(np.float32(place.radius_km))
    out[COLUMN.log_population, slot] = place.log_population


@inner
def _describe_others(
    toponyms: Toponyms, places: np.ndarray, rows: np.ndarray, mention: np.ndarray, reach_km: np.ndarray, out: np.ndarray
) -> None:
    """Sum, for each slot, the chances of the other names' slots that lie inside it, around it, near it or far off."""
    near_km, around_km, widely_km = reach_km[0], reach_km[1], reach_km[2]
    for slot, row in enumerate(rows):
        own = mention[slot]
        for other, other_row in enumerate(rows):
            theirs, chance = mention[other], out[COLUMN.chance, other]
            overlaps = toponyms.first_token[theirs] < toponyms.stop_token[own]
            if toponyms.name[theirs] == toponyms.name[own] or (
                overlaps and toponyms.first_token[own] < toponyms.stop_token[theirs]
            ):
                continue
            squared = squared_km_between(places[row], places[other_row])
            if encloses(places[row], row, places[other_row], squared):
                out[COLUMN.finer_inside, slot] += chance
            elif encloses(places[other_row], other_row, places[row], squared):
                out[COLUMN.coarser_around, slot] += chance
            else:
                out[COLUMN.agree_near, slot] += chance * (squared < near_km**2)
                out[COLUMN.agree_around, slot] += chance * (squared < around_km**2)
                out[COLUMN.agree_widely if squared < widely_km**2 else COLUMN.disagree, slot] += chance
        for column in _SUMS:
            out[column, slot] = np.sqrt(out[column, slot])


@inner
def _describe_text(toponyms: Toponyms, first: int, stop: int, n_slots: int, n_tokens: int, out: np.ndarray) -> None:
    n_names = listed = best_chance = 0.0
    for mention in range(first, stop):
        n_names += toponyms.chance[mention]
    for pair in range(toponyms.start[first], toponyms.start[stop]):
        listed += toponyms.place_chance[pair]
    for slot in range(n_slots):
        best_chance = max(best_chance, out[COLUMN.chance, slot])
    out[COLUMN.log_tokens, :], out[COLUMN.log_names, :] = np.log1p(n_tokens), np.log1p(n_names)
    out[COLUMN.unlisted, :], out[COLUMN.best_chance, :] = np.log1p(max(n_names - listed, 0)), best_chance
    out[COLUMN.nowhere, -1], out[-1, :] = 1, 1
