"""Evidence from the gazetteer places that a text names."""

import numpy as np

from geovw.evidence.base import Pool, Proposal, Query, support
from geovw.evidence.gazetteer import Gazetteer, longest_name
from geovw.evidence.sites import Sites
from geovw.features.extract import OTHER_WORD, PAIR, WORD, feature_key
from geovw.features.keys import Keys, find
from geovw.features.tokens import AFTER_STOP, ALL_CAPITALS, CAPITALISED, HASHTAG, PLAIN, UNSPACED, Tokens
from geovw.features.vocabulary import Vocabulary
from geovw.runtime.compiled import best, chain, kernel, squared_km, subroutine

N_SLOTS = 24
_MAX_MENTIONED, _MAX_NAMES, _MAX_PLACES_A_NAME, _CELLS_CONSULTED = 128, 16, 96, 8

# What describes a name in a text, with the weight that it has when candidates are picked.
_NAME_COLUMNS = {
    "log_position": -0.6,
    "opens_field": 0.5,
    "log_times": 1.0,
    "capitalised": 1.5,
    "all_capitals": -0.5,
    "hashtag": 0.5,
    "several_words": 1.0,
    "short": -1.5,
    "after_capital": -0.7,
    "before_capital": -0.5,
    "before_stop": 0.3,
    "rarity": 3.0,
    "concentration": 0.7,
    "unknown_word": 0.0,
    "log_namesakes": -0.2,
    "in_field_1": 0.0,
    "in_later_field": 0.0,
}
_PLACE_COLUMNS = {"main_name": 1.0, "log_population": 0.2, "log_population_share": 0.2, "log_remoteness": 0.0}
_NAME_WEIGHTS, _PLACE_WEIGHTS = (
    np.array(list(group.values()), np.float32) for group in (_NAME_COLUMNS, _PLACE_COLUMNS)
)
_N_NAME, _N_PLACE = len(_NAME_COLUMNS), len(_PLACE_COLUMNS)
_TIMES, _CAPITALISED = 2, 3


class Places:
    def __init__(self, gazetteer: Gazetteer, vocabulary: Vocabulary, sites: Sites) -> None:
        self.gazetteer, self.vocabulary, self.sites = gazetteer, vocabulary, sites
        self._unknown_idf = float(np.log1p(vocabulary.statistics.n_documents) + 1)
        self.columns = {
            **_NAME_COLUMNS,
            **_PLACE_COLUMNS,
            **{"is_place": -7.0, "places_at": 0.0, "places_near": 0.2, "places_around": 0.1, "best_place": 0.0},
        }

    def propose(self, query: Query, earlier: list[Proposal]) -> Proposal:
        cells, vocabulary = earlier[0], self.vocabulary
        mentions = _mentions(
            self.gazetteer, query.tokens, vocabulary.keys, vocabulary.statistics.scores, self._unknown_idf
        )
        site, strength, *notes = _pick(
            self.gazetteer, self.sites, query.region.has_site, *mentions, cells.site, cells.width_km, cells.strength
        )
        return Proposal(site, np.full(site.shape, 2 * self.sites.scales_km[0], np.float32), strength, notes)

    def describe(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        described, votes, _ = proposal.notes
        n = len(described)
        out[:n, :, own], out[n, :, own] = described, 1
        near = support(pool.xyz_km, self.sites.xyz_km, proposal.site, votes, self.sites.scales_km[1:4])
        near[:, :, own] -= votes
        out[n + 1 : -1] = np.log(near + 0.03)
        out[-1] = votes[:, :1]


@kernel
def _mentions(gazetteer: Gazetteer, tokens: Tokens, keys: Keys, scores: np.ndarray, unknown_idf: float) -> tuple:
    """Each document's most promising names: key and token span, padded with -1, and `_NAME_COLUMNS`."""
    n_documents, n_fields = tokens.start.shape
    flags = tokens.flags
    names = np.full((n_documents, _MAX_NAMES, 3), -1, np.int64)
    described = np.zeros((n_documents, _MAX_NAMES, _N_NAME), np.float32)
    seen, rows = np.empty((_MAX_MENTIONED, 3), np.int64), np.empty((_MAX_MENTIONED, _N_NAME), np.float32)
    promise, chosen = np.empty(_MAX_MENTIONED, np.float32), np.empty(_MAX_NAMES, np.int64)
    for document in range(n_documents):
        n = 0
        # Fields first: they are short, and a long text could use up the room.
        for field in range(n_fields - 1, -1, -1):
            start, stop = tokens.start[document, field], tokens.stop[document, field]
            last = start
            while last < stop:
                first = last
                key, length = longest_name(gazetteer, tokens, first, stop)
                last = first + max(length, 1)
                if key < 0:
                    continue
                name = 0
                while name < n and seen[name, 0] != key:
                    name += 1
                if name < n:
                    rows[name, _TIMES] += 1
                    rows[name, _CAPITALISED] += flags[first] & CAPITALISED
                    continue
                idf, concentration = _rarest_word(tokens, first, last, field, keys, scores, unknown_idf)
                if n == _MAX_MENTIONED:
                    continue
                joined_before = first > start and not flags[first] & AFTER_STOP
                joined_after = last < stop and not flags[last] & AFTER_STOP
                seen[n, 0], seen[n, 1], seen[n, 2] = key, first, last
                row = rows[n]
                row[0], row[1], row[_TIMES] = np.log1p(first - start), first == start, 1
                row[_CAPITALISED], row[4] = flags[first] & CAPITALISED, flags[first] & ALL_CAPITALS > 0
                row[5], row[6], row[7] = (
                    flags[first] & HASHTAG > 0,
                    length > 1,
                    length == 1 and not flags[first] & PLAIN,
                )
                row[8] = joined_before and flags[first - 1] & CAPITALISED > 0
                row[9], row[10] = joined_after and flags[last] & CAPITALISED > 0, not joined_after
                row[11], row[12], row[13] = idf / unknown_idf, concentration, idf == unknown_idf
                row[14] = np.log(gazetteer.start[key + 1] - gazetteer.start[key])
                row[15], row[16] = field == 1, field > 1
                n += 1
        for name in range(n):
            rows[name, _CAPITALISED] /= rows[name, _TIMES]
            rows[name, _TIMES] = np.log(rows[name, _TIMES])
            promise[name] = _dot(rows[name], _NAME_WEIGHTS)
        for rank in range(best(promise, n, _MAX_NAMES, chosen)):
            for column in range(3):
                names[document, rank, column] = seen[chosen[rank], column]
            for column in range(_N_NAME):
                described[document, rank, column] = rows[chosen[rank], column]
    return names, described


@subroutine
def _dot(values: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for index in range(len(weights)):
        total += values[index] * weights[index]
    return total


@subroutine
def _rarest_word(
    tokens: Tokens, first: int, last: int, field: int, keys: Keys, scores: np.ndarray, unknown_idf: float
) -> tuple[float, float]:
    """The idf and concentration in training of a name's rarest word. They tell Reading the town from reading."""
    idf = concentration = 0.0
    for token in range(first, last):
        content, kind = tokens.word_hash[tokens.word[token]], WORD if tokens.flags[token] & PLAIN else OTHER_WORD
        if token > first and tokens.flags[token] & tokens.flags[token - 1] & UNSPACED:
            content, kind = chain(tokens.word_hash[tokens.word[token - 1]], content), PAIR
        feature = find(keys, feature_key(content, kind, field))
        if feature < 0:
            return unknown_idf, 1.0
        if scores[feature, 0] > idf:
            idf, concentration = scores[feature, 0], scores[feature, 1]
    return idf, concentration


@kernel
def _pick(
    gazetteer: Gazetteer,
    sites: Sites,
    allowed: np.ndarray,
    names: np.ndarray,
    name_rows: np.ndarray,
    cell_site: np.ndarray,
    cell_width_km: np.ndarray,
    cell_log_p: np.ndarray,
) -> tuple:
    """Of all the places with these names: those that are likeliest by name, by size and by the cells' opinion."""
    n_documents, most = len(names), _MAX_NAMES * _MAX_PLACES_A_NAME
    picked, strength = np.full((n_documents, N_SLOTS), -1, np.int32), np.zeros((n_documents, N_SLOTS), np.float32)
    described = np.zeros((_N_NAME + _N_PLACE, n_documents, N_SLOTS), np.float32)
    votes, spans = np.zeros((n_documents, N_SLOTS), np.float32), np.zeros((n_documents, N_SLOTS, 2), np.int64)
    found, rows = np.empty((most, 2), np.int64), np.zeros((most, _N_PLACE), np.float32)
    promise, chosen = np.empty(most, np.float32), np.empty(N_SLOTS, np.int64)
    chance, inverse = np.empty(_CELLS_CONSULTED, np.float32), np.empty(_CELLS_CONSULTED, np.float32)
    xyz_km = sites.xyz_km
    for document in range(n_documents):
        for cell in range(_CELLS_CONSULTED):
            chance[cell] = np.exp(cell_log_p[document, cell]) if cell_site[document, cell] >= 0 else 0
            inverse[cell] = (2 * cell_width_km[document, cell] + sites.scales_km[3]) ** -2
        n = 0
        for name in range(_MAX_NAMES):
            key = names[document, name, 0]
            if key < 0:
                break
            name_promise, first = _dot(name_rows[document, name], _NAME_WEIGHTS), gazetteer.start[key]
            for entry in range(first, min(gazetteer.start[key + 1], first + _MAX_PLACES_A_NAME)):
                site = sites.first_place + gazetteer.place[entry]
                if not allowed[site]:
                    continue
                belief = 1e-4
                for cell in range(_CELLS_CONSULTED):
                    far = 1 + squared_km(xyz_km, site, np.int64(cell_site[document, cell])) * inverse[cell]
                    belief += chance[cell] / (far * far)
                log_population = gazetteer.log_population[gazetteer.place[entry]]
                rows[n, 0], rows[n, 1] = gazetteer.is_main[entry], log_population - 9
                rows[n, 2] = log_population - gazetteer.log_population[gazetteer.place[first]]
                found[n, 0], found[n, 1] = site, name
                promise[n] = name_promise + _dot(rows[n], _PLACE_WEIGHTS) + 0.7 * np.log(belief)
                n += 1
        for rank in range(best(promise, n, N_SLOTS, chosen)):
            index = chosen[rank]
            site, name = found[index, 0], found[index, 1]
            rows[index, 3] = np.log(squared_km(xyz_km, site, np.int64(sites.node[site])) + 25) / 2 - 4
            picked[document, rank], strength[document, rank] = site, promise[index]
            votes[document, rank] = 1 / (1 + np.exp(3 - 0.7 * promise[index]))
            spans[document, rank, 0], spans[document, rank, 1] = names[document, name, 1], names[document, name, 2]
            for column in range(_N_NAME):
                described[column, document, rank] = name_rows[document, name, column]
            for column in range(_N_PLACE):
                described[_N_NAME + column, document, rank] = rows[index, column]
    return picked, strength, described, votes, spans
