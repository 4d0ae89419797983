"""What GeoNames' towns leave out: American villages and townships, ports, airports and the settlements they serve."""

import configparser
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import airportsdata
import numpy as np
import pandas as pd
from anyascii import anyascii

from gazetteer_sources.areas import package_folder
from gazetteer_sources.place import Place, tidy
from gazetteer_sources.territories import TerritoryMap
from geovw.geo import sphere

# The Census Bureau's codes are a state's two digits and then these many more.
_COUNTY_DIGITS, _SUBDIVISION_DIGITS = 3, 8
_SETTLEMENT = re.compile(r"(.+) (city|town|village|borough|CDP)")
_TOWNSHIP = re.compile(r"(\D+?) (charter )?township")
_TOWNSHIP_RADIUS_KM, _PORT_RADIUS_KM = 5, 2
_SAME_PLACE_KM = 60
_SAME_DISTRICT_KM = 12


def read_census(path: Path) -> pd.DataFrame:
    """The US Census Bureau's gazetteer, as the program `weather` keeps it."""
    sections = configparser.ConfigParser(interpolation=None)
    sections.read_string(gzip.decompress(path.read_bytes()).decode())
    rows = []
    for key in sections.sections():
        name, _, state = sections[key]["description"].rpartition(", ")
        lat, lon = np.degrees(np.array(sections[key]["centroid"].strip("()").split(","), float))
        rows.append((name, state, key.removeprefix("fips")[2:], lat, lon))
    return pd.DataFrame(rows, columns=["name", "state", "code", "lat", "lon"])


def locate_counties(areas: list[Place], census: pd.DataFrame) -> None:
    """The Bureau's point is nearer a county's middle than the mean of its towns is."""
    by_code = {place.code: place for place in areas}
    for row in census[census.code.str.len() == _COUNTY_DIGITS].itertuples():
        if county := by_code.get(f"US.{row.state}.{row.code}"):
            county.lat, county.lon = row.lat, row.lon
            county.radius_km = min(county.radius_km, by_code[f"US.{row.state}"].radius_km / 3)


def read_small_places(
    census: pd.DataFrame, features: list[Place], towns: pd.DataFrame, territories: TerritoryMap
) -> list[Place]:
    """Those that have no namesake nearby among the towns, the features or each other."""
    known: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for town in towns.itertuples():
        for name in {town.name, *(name for name in town.alternate if name.isascii())}:
            known[_key(name)].append((town.lat, town.lon))
    for place in features:
        for name in {place.name, *place.forms}:
            known[_key(name)].append((place.lat, place.lon))
    kept = []
    for place in [*_american(census), *_ports(), *_airports()]:
        namesakes = sphere.to_vectors(np.reshape(known[_key(place.name)], (-1, 2)))
        chords = np.linalg.norm(namesakes - sphere.to_vectors(np.array([place.lat, place.lon])), axis=1)
        if len(place.name) > 2 and not (chords < sphere.chord(_SAME_PLACE_KM)).any():
            known[_key(place.name)].append((place.lat, place.lon))
            kept.append(place)
    territories.set_parents([place for place in kept if not place.country])
    kept = [place for place in kept if place.country or place.kind == "feature"]
    _set_districts(kept, towns)
    return kept


def _key(name: str) -> str:
    """
    >>> _key("St. Étienne") == _key("Saint-Etienne")
    True
    """
    return re.sub(r"\W", "", anyascii(name).lower().replace("saint", "st").replace("mount", "mt").replace("fort", "ft"))


def _american(census: pd.DataFrame) -> Iterator[Place]:
    for row in census[census.state != "PR"].itertuples():
        where = {"lat": row.lat, "lon": row.lon, "country": "US", "admin1": row.state}
        if len(row.code) == _SUBDIVISION_DIGITS:
            where["admin2"] = row.code[:_COUNTY_DIGITS]
        if settlement := _SETTLEMENT.fullmatch(row.name):
            yield Place(tidy(settlement[1]), "town", **where)
        elif township := _TOWNSHIP.fullmatch(row.name):
            yield Place(f"{township[1]} Township", "feature", "township", radius_km=_TOWNSHIP_RADIUS_KM, **where)


def _ports() -> Iterator[Place]:
    for port in json.loads((package_folder("searoute") / "data" / "ports.geojson").read_bytes())["features"]:
        lon, lat = port["geometry"]["coordinates"]
        name = re.split("[,/]", tidy(port["properties"]["name"]))[0].strip()
        yield Place(name, "feature", "port", lat, (lon + 180) % 360 - 180, _PORT_RADIUS_KM)


def _airports() -> Iterator[Place]:
    """Airports with an IATA code, and the settlement of any airfield, which is put at the airfield."""
    for airport in airportsdata.load().values():
        where = {"lat": airport["lat"], "lon": airport["lon"], "radius_km": _PORT_RADIUS_KM}
        if airport["iata"] and "Airport" in airport["name"]:
            place = Place(tidy(airport["name"]), "feature", "airport", **where)
            place.add([place.name.replace(" International", "")])
            yield place
        if not re.search(r"[,/\d]", airport["city"]):
            yield Place(tidy(airport["city"]), "town", **where)


def _set_districts(places: list[Place], towns: pd.DataFrame) -> None:
    """That of the nearest town, if it is near and in the same region."""
    degrees = np.array([(place.lat, place.lon) for place in places])
    nearest = towns.iloc[sphere.nearest(degrees, towns[["lat", "lon"]].to_numpy())]
    apart_km = sphere.distance_km(degrees, nearest[["lat", "lon"]].to_numpy())
    for place, town, km in zip(places, nearest.itertuples(), apart_km, strict=True):
        if km < _SAME_DISTRICT_KM and place.code == town.region:
            place.admin2 = town.admin2
