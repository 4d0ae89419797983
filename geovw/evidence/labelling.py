"""Labelling a model's sites from the gazetteer and the borders."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial import KDTree

from geovw.evidence.labels import PLACE_KINDS, STEPS_PER_KM, UNKNOWN_STEPS, SiteLabels
from geovw.geo import sphere
from geovw.geo.borders import Borders, load_borders
from geovw.geo.gazetteer import is_geonames_town
from geovw.geo.sphere import degrees_of

# A town's pull on a point is a root of its population over its distance, so a city names its suburbs but no more.
_TOWNS_CONSIDERED, _LEAST_POPULATION, _POPULATION_POWER, _SOFTENING_KM = 8, 100, 0.25, 0.5
# Past this, a town of the point's own country says less of where it is than a foreign one does.
_OWN_COUNTRY_KM = 1_500
_COUNTRY_CODE = "S2"


class NamedSites(NamedTuple):
    """Sites, and the places that they are or are named after."""

    degrees: np.ndarray
    label: np.ndarray
    """Each site's row in `places`."""
    is_place: np.ndarray
    places: pa.Table
    """`name`, `kind`, `lat`, `lon`, `country`, `admin1` and `geonameid`."""

    def take(self, sites: np.ndarray) -> "NamedSites":
        return NamedSites(self.degrees[sites], self.label[sites], self.is_place[sites], self.places)


def name_sites(degrees: np.ndarray, place: np.ndarray, places: pa.Table) -> NamedSites:
    """`place` is each site's row in the gazetteer's `places`, or -1 for a point, which is named after a town."""
    is_place, place = place >= 0, place.copy()
    if not is_place.all():
        rows = np.flatnonzero(is_geonames_town(places))
        towns = places.select(["lat", "lon", "population", "country", "admin1"]).take(rows)
        place[~is_place] = rows[_naming_towns(degrees[~is_place], towns)]
    is_used = np.bincount(place, minlength=len(places)) > 0
    return NamedSites(degrees, (is_used.cumsum() - 1)[place].astype(np.int32), is_place, places.filter(is_used))


def _naming_towns(degrees: np.ndarray, towns: pa.Table) -> np.ndarray:
    """The town that people would name a point after: near, large, in its country and if possible in its region."""
    borders, points, vectors = load_borders(), sphere.to_vectors(degrees), sphere.to_vectors(degrees_of(towns))
    town_territory, codes = _territories_of(towns, borders)
    territory = borders.territories(degrees)
    _, country = np.unique(codes.astype(_COUNTRY_CODE), return_inverse=True)
    # A fourth coordinate puts countries out of each other's reach.
    index = KDTree(np.column_stack([vectors, country[town_territory]]), balanced_tree=False, compact_nodes=False)
    reach = sphere.chord(_OWN_COUNTRY_KM)
    chords, near = index.query(
        np.column_stack([points, country[territory]]), _TOWNS_CONSIDERED, distance_upper_bound=reach
    )
    is_found = np.isfinite(chords)
    near[~is_found] = 0
    population = np.maximum(towns["population"].to_numpy()[near], _LEAST_POPULATION)
    pull = population**_POPULATION_POWER / (sphere.EARTH_RADIUS_KM * chords + _SOFTENING_KM)
    in_region = is_found & (town_territory[near] == territory[:, None])
    pull[~in_region & in_region.any(axis=1, keepdims=True)] = 0
    chosen = near[np.arange(len(near)), pull.argmax(axis=1)]
    if len(remote := np.flatnonzero(~is_found[:, 0])):
        chosen[remote] = sphere.nearest(degrees[remote], degrees_of(towns))
    return chosen


def label_sites(named: NamedSites, gazetteer_places: pa.Table, cities: pa.DictionaryArray | None) -> SiteLabels:
    """`cities` has each site's city. `gazetteer_places` gives the names of countries and regions."""
    degrees, label, is_place, places = named
    borders, points = load_borders(), np.flatnonzero(~is_place)
    place_territory, codes = _territories_of(places, borders)
    territory, place_steps = place_territory[label], np.zeros(len(label), np.uint16)
    territory[points] = borders.territories(degrees[points])
    place_km = sphere.distance_km(degrees[points], degrees_of(places)[label[points]])
    place_steps[points] = np.fmin(np.rint(STEPS_PER_KM * place_km), UNKNOWN_STEPS)
    kind = pc.index_in(places["kind"], pa.array(PLACE_KINDS)).to_numpy()
    names = _tab_separated(places["name"]).combine_chunks()
    start = np.append(0, pc.binary_length(names).to_numpy().cumsum())
    return SiteLabels(
        kind=np.where(is_place, kind[label], PLACE_KINDS.index("point")).astype(np.uint8),
        place_steps=np.append(np.trim_zeros(place_steps, "b"), np.uint16(0)),
        territory=territory,
        city=np.zeros(0, np.int32) if cities is None else cities.indices.to_numpy().astype(np.int32),
        city_text=np.array([] if cities is None else _tab_separated(cities.dictionary).to_pylist(), "S"),
        start=start.astype(np.int32),
        text=np.frombuffer(names.buffers()[-1], np.uint8)[: start[-1]],
        geonameid=places["geonameid"].to_numpy(),
        territory_text=_territory_text(borders._replace(code=codes), gazetteer_places),
        **borders._replace(code=codes)._asdict(),
    )


def _codes_of(places: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(places["country"], places["admin1"], ".")


def _territories_of(places: pa.Table, borders: Borders) -> tuple[np.ndarray, np.ndarray]:
    """Each place's own territory, and the codes of all territories: those of the borders, then any others."""
    both = pa.chunked_array([pa.array(borders.code).cast(pa.string()), *_codes_of(places).chunks])
    encoded = both.combine_chunks().dictionary_encode()
    codes = np.array(encoded.dictionary.cast(pa.binary()).to_pylist(), "S")
    territory = encoded.indices.to_numpy()[len(borders.code) :]
    return territory.astype(np.promote_types(np.uint16, np.min_scalar_type(len(codes)))), codes


def _territory_text(borders: Borders, places: pa.Table) -> np.ndarray:
    country, admin1 = borders.codes(np.arange(len(borders.code)))
    countries, regions = (places.filter(pc.equal(places["kind"], kind)) for kind in ("country", "region"))
    country_name = countries["name"].take(pc.index_in(country, countries["country"]))
    admin1_name = regions["name"].take(pc.index_in(pa.array(borders.code).cast(pa.string()), _codes_of(regions)))
    return np.array(_tab_separated(country, admin1, country_name, admin1_name).to_pylist(), "S")


def _tab_separated(*columns: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A user's own name for a place may hold a tab."""
    cells = [pc.replace_substring(column.fill_null(""), "\t", " ") for column in columns]
    return pc.binary_join_element_wise(*cells, "\t").cast(pa.binary())
