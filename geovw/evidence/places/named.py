"""The places that a text names as its candidates, with their own opinion of where it is.

That opinion comes from a blend of the names' columns alone, which ships with geovw and holds for any kind of text.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geovw.blend.combiner import load_blend, save_blend
from geovw.blend.mixture import masses, scale_preference
from geovw.blend.scales import AROUND, MIDDLE_SCALES, scales_for
from geovw.evidence.base import Evidence, Pool, Proposal, Query, SharedParts, Training, support
from geovw.evidence.places.slots import COLUMN as NAME
from geovw.evidence.places.slots import NAME_COLUMNS, PlaceConstants, Slots, fill_slots
from geovw.evidence.sites import OwnSites
from geovw.features.tokens import tokenise_with_offsets
from geovw.geo.sphere import EARTH_RADIUS_KM, degrees_of, to_degrees
from geovw.runtime.compiled import kernel, numbered, squared_km
from geovw.runtime.store import load, save
from geovw.toponyms.resolver import Resolver
from geovw.toponyms.result import Toponyms, reweighted

SHIPPED_BLEND = Path(__file__).parents[2] / "data" / "place_blend"
_OWN_COLUMNS = {"is_place": 2.0, "log_mass": 1.0, "mass": 0.0, "log_remoteness": 0.0}
_POOL_COLUMNS = {"log_unnamed": 1.0, "places_at": 0.0, "places_near": 0.2, "places_around": 0.1}
_COLUMNS = dict.fromkeys(NAME_COLUMNS, 0.0) | _OWN_COLUMNS | _POOL_COLUMNS
COLUMN = numbered(_COLUMNS)
# A person's posts begin anywhere, and may tell where they live only once.
_OF_POSTS = PlaceConstants(max_tokens=20_000, position_weight=0.0)


class OpinionConstants(NamedTuple):
    scales_km: np.ndarray = scales_for()
    least_preference: float = -2.5
    least_mass: float = 1e-4
    least_support: float = 0.03
    widest_ratio: float = 3.0
    """In a model of a small area, a component that is this much wider than any of the model's own lies anywhere."""


class _Notes(NamedTuple):
    toponyms: Toponyms
    slots: Slots
    mass: np.ndarray


class NamedPlaces(Evidence):
    columns = _COLUMNS

    @classmethod
    def learn(cls, training: Training, folder: Path) -> OwnSites:
        from geovw.geo.gazetteer import load_gazetteer

        Resolver.build(training.settings.geonames_file).write(folder)
        save_blend(folder, "place_blend", load_blend(SHIPPED_BLEND, "blend", NAME_COLUMNS), NAME_COLUMNS)
        save(folder, "places", _OF_POSTS if training.has_users else PlaceConstants())
        save(folder, "opinion", OpinionConstants())
        degrees = degrees_of(load_gazetteer(training.settings.geonames_file).places)
        return OwnSites(degrees, place=np.arange(len(degrees)))

    def __init__(self, parts: SharedParts, own_sites: slice) -> None:
        super().__init__(parts, own_sites)
        self.resolver, self.blend = Resolver.open(parts.folder), load_blend(parts.folder, "place_blend", NAME_COLUMNS)
        self.constants = load(parts.folder, "places", PlaceConstants)
        self.opinion = opinion = load(parts.folder, "opinion", OpinionConstants)
        ratio = opinion.scales_km / self.sites.scales_km[:, None]
        nearest = np.abs(np.log(ratio)) == np.abs(np.log(ratio)).min(axis=0)
        self._to_own_scales = (nearest & (ratio < opinion.widest_ratio)).astype(np.float32)
        self._width_km = np.maximum(parts.tree.spread_km, self.sites.scales_km[AROUND])

    def propose(self, query: Query, earlier: dict[str, Proposal]) -> Proposal:
        toponyms, slots = self.slots(query, earlier["cells"])
        site = np.where(slots.place >= 0, slots.place + np.int32(self.own_sites.start), np.int32(-1))
        mass = masses(self.blend, slots.columns, self.preference(slots))[:, :, :-1]
        by_slot, offset_km = mass.sum(axis=1), self.offsets_km(query, toponyms, slots, site)
        notes = _Notes(toponyms, slots, by_slot)
        standalone = self._to_own_scales @ mass
        return Proposal(site, slots.width_km, by_slot, notes, offset_km, standalone, best_slot=by_slot.argmax(axis=1))

    def slots(self, query: Query, cells: Proposal) -> tuple[Toponyms, Slots]:
        constants, region, first_site = self.constants, query.region, self.own_sites.start
        toponyms = self.resolver.resolve(query.tokens, max_tokens=constants.max_tokens)
        site = toponyms.place + first_site
        if not region.is_everywhere:
            toponyms = reweighted(toponyms, np.where(region.has_site[site], constants.region_log_prior, -np.inf))
        factor = np.ones(len(site), np.float32) if query.area is None else query.area.factor[site]
        opinion = cells.site, cells.strength, self._width_km[self.sites.node[cells.site]]
        priority = _priority(toponyms, site, factor, self.sites.xyz_km, opinion, query.tokens.start, constants)
        spans = query.tokens.start, query.tokens.stop
        return toponyms, fill_slots(toponyms, self.resolver.index.places, priority, spans, constants)

    def preference(self, slots: Slots) -> np.ndarray:
        """With the last slot, for anywhere else, which prefers no scale."""
        opinion = self.opinion
        named = scale_preference(slots.place, slots.width_km, opinion.scales_km, opinion.least_preference)
        return np.concatenate([named, np.zeros((*named.shape[:2], 1), np.float32)], axis=2)

    def offsets_km(self, query: Query, toponyms: Toponyms, slots: Slots, site: np.ndarray) -> np.ndarray | None:
        """Where "30 km south of" leads from each place. From a sea or a country, it is counted from about the edge."""
        moved = np.nonzero(slots.columns[:, NAME.moved, :-1])
        if not len(site[moved]) or self.parts.settings["grid"] == "city":  # Such a model answers with cities alone.
            return None
        mention, origin = slots.mention[moved], self.sites.xyz_km[site[moved]] / EARTH_RADIUS_KM
        radius_km = self.resolver.index.places["radius_km"][slots.place[moved]]
        distance_km = toponyms.offset_km[mention] + np.where(slots.columns[:, NAME.town][moved], 0, radius_km)
        target = travelled(origin, distance_km, toponyms.bearing_degrees[mention])
        offset_km = np.zeros((*site.shape, 3), np.float32)
        offset_km[moved] = EARTH_RADIUS_KM * (target - origin) * query.region.holds(to_degrees(target))[:, None]
        return offset_km

    def add_columns(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        (_, slots, mass), sites, least = proposal.notes, self.sites, self.opinion.least_mass
        out[: len(NAME), :, own] = slots.columns[:, :-1, :-1].transpose(1, 0, 2)
        out[COLUMN.log_unnamed] = np.log(np.maximum(1 - mass.sum(axis=1, keepdims=True), least))
        out[COLUMN.is_place, :, own], out[COLUMN.log_unnamed, :, own] = 1, 0
        out[COLUMN.mass, :, own], out[COLUMN.log_mass, :, own] = mass, np.log(mass + least)
        to_cell = sites.xyz_km[proposal.site] - sites.xyz_km[sites.node[proposal.site]]
        out[COLUMN.log_remoteness, :, own] = np.log1p(np.square(to_cell).sum(axis=2)) / 2
        nearby = support(pool.xyz_km, sites.xyz_km, proposal.site, mass, sites.scales_km[MIDDLE_SCALES])
        nearby = np.log(nearby + self.opinion.least_support)
        out[COLUMN.places_at], out[COLUMN.places_near], out[COLUMN.places_around] = nearby

    def place_names(self, query: Query, proposal: Proposal, answer_site: np.ndarray) -> Iterator[tuple[int, str]]:
        (toponyms, slots, _), closeness = proposal.notes, self.closeness(proposal.site, answer_site)
        chance = slots.columns[:, NAME.chance, :-1]
        telling = (chance * closeness > self.constants.least_explaining_chance) | (closeness == 1)
        mention, (_, offsets) = slots.mention[telling], tokenise_with_offsets(query.texts, self.parts.alphabet)
        (starts, _), (_, ends) = offsets[toponyms.first_token[mention]].T, offsets[toponyms.stop_token[mention] - 1].T
        for document, field, start, end in zip(
            toponyms.document[mention], toponyms.field[mention], starts, ends, strict=True
        ):
            yield document, " ".join((query.texts[field][document] or "")[start:end].split())


def travelled(origin: np.ndarray, distance_km: np.ndarray, bearing_degrees: np.ndarray) -> np.ndarray:
    """Where `(n, 3)` unit vectors end up along great circles."""
    east = np.cross([0, 0, 1], origin)
    east /= np.maximum(np.linalg.norm(east, axis=1, keepdims=True), np.finfo(float).tiny)
    bearing, angle = np.radians(bearing_degrees)[:, None], (distance_km / EARTH_RADIUS_KM)[:, None]
    return np.cos(angle) * origin + np.sin(angle) * (np.cos(bearing) * np.cross(origin, east) + np.sin(bearing) * east)


@kernel
def _priority(
    toponyms: Toponyms,
    site: np.ndarray,
    factor: np.ndarray,
    xyz_km: np.ndarray,
    cells: tuple,
    field_start: np.ndarray,
    constants: PlaceConstants,
) -> np.ndarray:
    """Each (mention, place) pair's claim to a slot, as `PlaceConstants` has it. Minus infinity is none."""
    (cell_site, cell_log_p, cell_width_km), out = cells, np.full(len(site), -np.inf, np.float32)
    for mention, document in enumerate(toponyms.document):
        position = toponyms.first_token[mention] - field_start[document, toponyms.field[mention]]
        lateness = constants.position_weight * np.log1p(position)
        for pair in range(toponyms.start[mention], toponyms.start[mention + 1]):
            chance, belief = toponyms.place_chance[pair] * factor[pair], constants.least_belief
            if chance < constants.least_chance:
                continue
            for cell in range(constants.cells_consulted):
                squared = squared_km(xyz_km, np.int64(site[pair]), np.int64(cell_site[document, cell]))
                belief += np.exp(cell_log_p[document, cell]) / (1 + squared / cell_width_km[document, cell] ** 2) ** 2
            out[pair] = np.log(chance) + constants.cell_weight * np.log(belief) - lateness
    return out
