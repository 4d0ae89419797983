"""Of all the towns with the names in a text, picking those that are likeliest by name, size and the cells' opinion."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geovw.blend.scales import AROUND, MIDDLE_SCALES, ON
from geovw.evidence.base import Evidence, Pool, Proposal, Query, SharedParts, spell_span, support
from geovw.evidence.sites import Sites
from geovw.evidence.towns.mentions import NAME, NAME_COLUMNS, Mentions, WordStatistics, dot, find_mentions
from geovw.evidence.towns.names import Gazetteer
from geovw.runtime.compiled import best, kernel, numbered, squared_km
from geovw.runtime.store import load

_TOWN_COLUMNS = ["main_name", "log_population", "log_population_share", "log_remoteness"]
_POOL_COLUMNS = ["is_place", "places_at", "places_near", "places_around", "best_place"]
_COLUMNS = dict.fromkeys(NAME_COLUMNS + _TOWN_COLUMNS + _POOL_COLUMNS, 0.0)
COLUMN = numbered(_COLUMNS)


class TownConstants(NamedTuple):
    weights: np.ndarray
    """The columns' weights in the score by which candidates are picked."""
    n_slots: int
    names_found: int
    names_kept: int
    towns_a_name: int
    cells_consulted: int
    cell_weight: float
    least_belief: float
    """So that a plain name can overrule the cells."""
    widths_a_reach: float
    """A cell speaks for towns, and a town for texts, within this many times its own size."""
    vote_slope: float
    vote_intercept: float
    """A town's vote is the logistic function of this line in its score."""
    usual_log_population: float
    usual_log_remoteness: float
    """These two centre their columns, so that an empty slot looks ordinary."""
    least_remoteness_km: float
    least_support: float
    least_explaining_vote: float


class Towns(Evidence):
    columns = _COLUMNS

    def __init__(self, parts: SharedParts, own_sites: slice) -> None:
        super().__init__(parts, own_sites)
        self.gazetteer = load(parts.folder, "gazetteer", Gazetteer)
        self.constants, statistics = load(parts.folder, "towns", TownConstants), parts.vocabulary.statistics
        self._words = WordStatistics(parts.vocabulary.keys, statistics.scores, np.log1p(statistics.n_documents) + 1)

    def propose(self, query: Query, earlier: dict[str, Proposal]) -> Proposal:
        constants, cells = self.constants, earlier["cells"]._replace(notes=None)
        limits = constants.names_found, constants.names_kept
        mentions = find_mentions(self.gazetteer, query.tokens, self._words, constants.weights[: len(NAME)], *limits)
        towns = self.gazetteer, self.sites, self.own_sites.start, query.region.has_site
        site, score, columns, spans = _pick(towns, mentions, cells, constants)
        votes = (site >= 0) / (1 + np.exp(-constants.vote_intercept - constants.vote_slope * score))
        width_km = np.full(site.shape, constants.widths_a_reach * self.sites.scales_km[ON], np.float32)
        return Proposal(site, width_km, score, (columns, votes, spans))

    def add_columns(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        (columns, votes, _), sites = proposal.notes, self.sites
        out[: len(columns), :, own], out[COLUMN.is_place, :, own], out[COLUMN.best_place] = columns, 1, votes[:, :1]
        nearby = support(pool.xyz_km, sites.xyz_km, proposal.site, votes, sites.scales_km[MIDDLE_SCALES])
        nearby[:, :, own] -= votes
        nearby = np.log(nearby + self.constants.least_support)
        out[COLUMN.places_at], out[COLUMN.places_near], out[COLUMN.places_around] = nearby

    def place_names(self, query: Query, proposal: Proposal, answer_site: np.ndarray) -> Iterator[tuple[int, str]]:
        (_, votes, spans), closeness = proposal.notes, self.closeness(proposal.site, answer_site)
        for document, slot in np.argwhere(
            (votes * closeness > self.constants.least_explaining_vote) | (closeness == 1)
        ):
            yield document, spell_span(query.tokens, *spans[document, slot]).title()


@kernel
def _pick(towns: tuple, mentions: Mentions, cells: Proposal, constants: TownConstants) -> tuple:
    """Score = columns · weights + cell_weight log(belief), where belief is the cells' probability about the town.

    Returns the best `(documents, slots)` sites, their scores, their columns (that index first) and their token spans.
    """
    gazetteer, sites, first_site, allowed = towns
    shape, most = (len(mentions.key), constants.n_slots), constants.names_kept * constants.towns_a_name
    picked, scores, spans = np.full(shape, -1, np.int32), np.zeros(shape, np.float32), np.zeros((*shape, 2), np.int64)
    columns, weights = np.zeros((len(constants.weights), *shape), np.float32), constants.weights[len(NAME) :]
    site_of, name_of, score = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.float32)
    rows, chosen = np.empty((most, len(columns)), np.float32), np.empty(constants.n_slots, np.int64)
    for document in range(len(picked)):
        n, chance = 0, np.exp(cells.strength[document, : constants.cells_consulted])
        inverse = (constants.widths_a_reach * cells.width_km[document, : len(chance)] + sites.scales_km[AROUND]) ** -2
        for name, key in enumerate(mentions.key[document]):
            first = gazetteer.start[key]
            for entry in range(first, min(gazetteer.start[key + 1], first + constants.towns_a_name) if key >= 0 else 0):
                site, row = first_site + gazetteer.place[entry], rows[n]
                if allowed[site]:
                    log_population = gazetteer.log_population[gazetteer.place[entry]]
                    row[COLUMN.main_name], row[COLUMN.log_remoteness] = gazetteer.is_main[entry], 0
                    row[COLUMN.log_population] = log_population - constants.usual_log_population
                    row[COLUMN.log_population_share] = log_population - gazetteer.log_population[gazetteer.place[first]]
                    belief = constants.least_belief + _belief(sites, site, cells.site[document], chance, inverse)
                    own_score = dot(row[len(NAME) :], weights) + constants.cell_weight * np.log(belief)
                    site_of[n], name_of[n], score[n] = site, name, mentions.score[document, name] + own_score
                    n += 1
        for rank, index in enumerate(chosen[: best(score, n, len(chosen), chosen)]):
            site, name, row = site_of[index], name_of[index], rows[index]
            squared = squared_km(sites.xyz_km, site, np.int64(sites.node[site])) + constants.least_remoteness_km**2
            row[COLUMN.log_remoteness] = np.log(squared) / 2 - constants.usual_log_remoteness
            picked[document, rank], scores[document, rank] = site, score[index]
            for end in range(2):
                spans[document, rank, end] = mentions.span[document, name, end]
            for column in range(len(columns)):
                is_of_name = column < len(NAME)
                columns[column, document, rank] = (
                    mentions.columns[document, name, column] if is_of_name else row[column]
                )
    return picked, scores, columns, spans


@kernel
def _belief(sites: Sites, site: int, cell_site: np.ndarray, chance: np.ndarray, inverse: np.ndarray) -> float:
    """The sum over some cells of chance / (1 + (distance / reach)²)², given 1 / reach²."""
    total = 0.0
    for cell in range(len(chance)):
        far = 1 + squared_km(sites.xyz_km, site, np.int64(cell_site[cell])) * inverse[cell]
        total += chance[cell] / (far * far)
    return total
