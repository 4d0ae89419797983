"""Seas, islands, ranges, lakes, rivers, parts of the world and other places that are no town or division."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from gazetteer_sources import extents, naming, natural_earth
from gazetteer_sources.place import Place, additions, listed
from geovw.geo import sphere
from geovw.geo.geonames import packaged

_LAYERS = (
    "geography_marine_polys",
    "geography_regions_polys",
    "geography_regions_points",
    "lakes",
    "rivers_lake_centerlines",
)
_CLASSES = {
    "sea": "sea, ocean, generic",
    "bay": "gulf, bay, sound, lagoon, fjord, inlet",
    "strait": "strait, channel",
    "island": "island, island group, reef",
    "range": "range/mtn, foothills",
    "cape": "cape, pen/cape, peninsula, isthmus",
    "lake": "lake, reservoir, alkaline lake",
    "river": "river, lake centerline, river (intermittent), canal",
    "landform": "plateau, desert, coast, plain, delta, basin, valley, lowland, tundra, wetlands, gorge,"
    " depression, waterfall, pole",
    "area": "geoarea",
}
_TYPE_OF_CLASS = {name: feature_type for feature_type, names in _CLASSES.items() for name in listed(names)}
_SHORT_WORDS = {
    "I.": "Island",
    "Is.": "Islands",
    "Mts.": "Mountains",
    "Pen.": "Peninsula",
    "Ra.": "Range",
    "Plat.": "Plateau",
    "L.": "Lake",
    "Res.": "Reservoir",
    "Arch.": "Archipelago",
    "Str.": "Strait",
}
_POINT_RADIUS_KM = 10
_SAME_PLACE_KM = 50


def read_features(folder: Path, areas: list[Place], towns: pd.DataFrame) -> list[Place]:
    features = [*_continents(), *_listed(), *(place for name in _LAYERS for place in _layer(folder, name))]
    features = _merged(features, [place for place in areas if place.kind != "district"])
    _estimate_populations(features, towns)
    return features


def _continents() -> Iterator[Place]:
    for continent in packaged("continents").values():
        place = Place(
            continent["toponymName"], "feature", "continent", float(continent["lat"]), float(continent["lng"])
        )
        place.population, place.geonameid, place.radius_km = continent["population"], continent["geonameId"], 3_000
        naming.add_aliases(
            place, [name["name"] for name in continent["alternateNames"] if len(name.get("lang", "")) in (2, 3)]
        )
        # Antarctica is there already, as it has an ISO code.
        if place.name != "Antarctica":
            yield place


def _listed() -> Iterator[Place]:
    """The places of `places.yaml`, whose first lines explain it."""
    for feature_type, lines in additions("places").items():
        for line in lines:
            lat, lon, radius_km, names = line.split(maxsplit=3)
            name, *others = listed(names)
            place = Place(name, "feature", feature_type, float(lat), float(lon), float(radius_km))
            for other in others:
                if other.startswith("+"):
                    naming.add_demonyms(place, [other[1:]])
                else:
                    naming.add_aliases(place, naming.translate_territory(other[1:]) if other[0] == "#" else [other])
            place.add(name.replace("Mount", "Mt.", 1) for name in _full_names(place) if name.startswith("Mount "))
            yield place


def _layer(folder: Path, layer: str) -> Iterator[Place]:
    rows = natural_earth.read_layer(folder, layer).dropna(subset="name")
    rows["type"] = rows.featurecla.str.lower().map(_TYPE_OF_CLASS)
    # A river or an ocean comes in several pieces.
    for _, pieces in rows.dropna(subset="type").groupby(rows.wikidataid.fillna(rows.ne_id.astype(str))):
        row = pieces.iloc[0].to_dict()
        place = Place(
            _in_full(row["name_en"] if isinstance(row["name_en"], str) else row["name"]), "feature", row["type"]
        )
        outline = shapely.union_all(pieces.geometry)
        if outline.length:
            place.lat, place.lon, place.radius_km = extents.of_outline(outline)
        else:
            place.lat, place.lon, place.radius_km = outline.centroid.y, outline.centroid.x, _POINT_RADIUS_KM
        names = [name for piece in pieces.to_dict("records") for name in natural_earth.translations(piece)]
        naming.add_aliases(place, [_in_full(name) for name in names if isinstance(name, str)])
        _add_generic_word(place)
        yield place


def _in_full(name: str) -> str:
    words = (name.title() if name.isupper() else name).split()
    return " ".join(_SHORT_WORDS.get(word, word) for word in words)


def _add_generic_word(place: Place) -> None:
    """Natural Earth calls the Ohio River "Ohio", which by itself seldom means the river."""
    word = {"river": "River", "lake": "Lake", "island": "Island"}.get(place.feature_type)
    if word is None:
        return
    short = re.sub(rf"^{word} | {word}s?$", "", place.name)
    if short == place.name and re.search(
        r"\b(Reservoir|Canal|Sea|Isles?|Islands|Lakes?|Loch|Lough|Lago|Lac|Archipelago|Atoll|Reef|Creek)\b", short
    ):
        return
    if place.feature_type == "island" and short == place.name:
        place.add([f"{short} Island"])
        return
    place.add([f"{short} {word}"] + ([] if word == "Island" else [f"{word} {short}"]))
    if short == place.name:
        place.rename(f"Lake {short}" if word == "Lake" else f"{short} River")
    place.add([short], "shortened")


def _merged(features: list[Place], areas: list[Place]) -> list[Place]:
    """Of namesakes in one spot the first stays, and takes the others' names. Cuba the island is Cuba the country."""
    kept: list[Place] = []
    by_name: dict[str, list[Place]] = defaultdict(list)
    for area in areas:
        for name in _full_names(area):
            by_name[name].append(area)
    for place in features:
        may_be_area = place.feature_type in ("island", "area")
        namesakes = [other for other in by_name[place.name] if may_be_area or other.kind == "feature"]
        same = next((other for other in namesakes if _overlap(place, other)), place)
        if same is place:
            kept.append(place)
        for name, form in list(place.forms.items()):
            same.add([name], form)
        for name in _full_names(place):
            by_name[name].append(same)
    return kept


def _full_names(place: Place) -> list[str]:
    return [place.name, *(name for name, form in place.forms.items() if form == "alternate")]


def _overlap(one: Place, other: Place) -> bool:
    """Whether they are in one spot and, if the other is an area, of much the same size."""
    apart_km = sphere.distance_km(np.array([[one.lat, one.lon]]), np.array([[other.lat, other.lon]]))[0]
    smaller, larger = sorted(max(place.radius_km, _SAME_PLACE_KM) for place in (one, other))
    return bool(apart_km < larger and (other.kind == "feature" or larger < 3 * smaller))


def _estimate_populations(features: list[Place], towns: pd.DataFrame) -> None:
    """The people within the radius, for the kinds of feature that people live in."""
    from scipy.spatial import KDTree

    index, people = KDTree(sphere.to_vectors(towns[["lat", "lon"]].to_numpy())), towns.estimate.to_numpy()
    for place in features:
        if place.feature_type in ("world region", "area", "island", "historical") and not place.population:
            near = index.query_ball_point(
                sphere.to_vectors(np.array([place.lat, place.lon])), place.radius_km / sphere.EARTH_RADIUS_KM
            )
            place.population = int(people[near].sum())
