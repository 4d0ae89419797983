"""The other names of countries, regions and districts."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from anyascii import anyascii
from babel import Locale, localedata

from gazetteer_sources import natural_earth
from gazetteer_sources.place import Place, additions, listed, tidy

# Where people write a region's ISO code in addresses.
_CODES_IN_USE = {"US", "CA", "AU", "BR", "MX", "IN", "CH", "ZA"}
_ABBREVIATIONS_IN_USE = {"US", "CA", "AU", "MX"}
# Languages with names for fewer countries than this are seldom written.
_WELL_COVERED = 240
_TOO_MANY_NAMESAKES = 3
_WORD_BEFORE = (
    r"(County|Kabupaten|Kota|Landkreis|Kreis|Powiat|Okres|Gemeente|Comuna|Obshtina|Amphoe|Changwat|Huyện|Quận|Tỉnh"
    r"|Cantón|Raionul|Politischer Bezirk|Bezirk|Nomós|Muḩāfaz̧at|Mudīrīyat|Markaz|Qaḑā’|Shahrestān-e|Ostān-e|Daerah"
    r"|Provinsi|Wilaya de|Kreisfreie Stadt|Municipio|Departamento|Provincia|(Province|State|District|City|Borough"
    r"|Municipality|Republic|Department|Region|Canton|Governorate|London Borough|Royal Borough) of( the)?"
    r"|(Provincia|Província|Departamento|Département|Municipio|Município|Partido|Distrito|Región|Région|Estado"
    r"|Province|Arrondissement) (de|del|di|do|da|du|des))"
)
_WORD_AFTER = (
    r"(County|Parish|Borough|Census Area|District|Province|Region|State|Division|Department|Governorate|Prefecture"
    r"|Municipality|Regency|Oblast’?|Oblast'|Kra[yi]|Rayon|Raion|Voivodeship|Sheng|Shi|Xian|Diqu|Zizhiqu|Zizhizhou"
    r"|Kommun|Kommune|İlçesi|Zone|Shire|Council|Territory|City|Gun)"
)
_GENERIC = re.compile(rf"^{_WORD_BEFORE} |[ -]{_WORD_AFTER}$", re.IGNORECASE)
_DIRECTION = re.compile(r"((north|south|east|west)(ern)?[ -]?)+|central|centre|capital|federal|upper|lower|free", re.I)


def add_aliases(place: Place, names: Iterable[Any]) -> None:
    """Names whose form the source does not give. Those with a comma are turned round for an index, and not written."""
    for name in (name for name in names if isinstance(name, str) and "," not in name):
        if re.fullmatch(r"[A-Z]{2,5}|([A-Z]\. ?)+|[A-Z][a-z]{1,5}\.", name):
            place.add([name], "abbreviation")
        else:
            place.add([name])


@cache
def _territory_names() -> list[dict[str, str]]:
    """Unicode CLDR's names of countries and of parts of the world, a dictionary a language."""
    languages = [name for name in sorted(localedata.locale_identifiers()) if "_" not in name] + ["zh_Hant"]
    return [names for language in languages if len(names := dict(Locale.parse(language).territories)) > _WELL_COVERED]


def translate_territory(code: str) -> list[str]:
    return [names[code] for names in _territory_names() if names.get(code, code) != code]


def add_country_names(place: Place, iso3: str, facts: dict) -> None:
    add_aliases(place, [*translate_territory(place.country), facts.get("nativeName")])
    add_aliases(place, [name for name in facts.get("altSpellings", []) if name not in (place.country, iso3)])
    place.add([place.country, iso3], "code")
    add_demonyms(place, re.split("[,/]", facts.get("demonym") or ""))


def add_demonyms(place: Place, demonyms: list[str]) -> None:
    demonyms = [name.strip() for name in demonyms if name.strip() not in ("", place.name)]
    place.add(demonyms + [f"{name}s" for name in demonyms if re.search("(an|i|er|ot|ite|ard|ino|k)$", name)], "demonym")


def add_division_names(place: Place, iso_type: str, iso_code: str) -> None:
    """Its code, and its name with the generic word that English writers add."""
    if place.kind == "region" and place.country in _CODES_IN_USE:
        place.add([iso_code.partition("-")[2]], "code")
    if place.country not in ("US", "BR", "RO", "MX") or place.kind == "region":
        usual = "District" if place.kind == "district" else "Province"
        words = {iso_type.rpartition(" ")[2].title()} & {"State", "Region", "County", "Department", "Governorate"}
        place.add(f"{shorten(place.name)} {word}" for word in words or {usual})


def add_outline_names(place: Place, row: dict) -> None:
    """Natural Earth's English name becomes the main one, where another source bears it out."""
    known = {anyascii(shorten(name)).lower() for name in [place.name, *place.forms]}
    names = [name for name in (row["name_en"], row["name"], row["gn_name"]) if isinstance(name, str)]
    borne_out = [name for name in names if anyascii(shorten(name)).lower() in known]
    if row["gn_id"] == place.geonameid:
        borne_out += names
    if borne_out:
        add_aliases(place, [*natural_earth.translations(row), *names])
    if borne_out and place.country != "US":
        place.rename(borne_out[0])
    if place.country in _ABBREVIATIONS_IN_USE and str(row["abbrev"]).endswith("."):
        place.add([row["abbrev"]], "abbreviation")


def shorten(name: str) -> str:
    """
    >>> shorten("Travis County"), shorten("Provincia de Lima"), shorten("Northern Region")
    ('Travis', 'Lima', 'Northern Region')
    """
    short = _GENERIC.sub("", tidy(name), count=1)
    return name if _DIRECTION.fullmatch(short) else short


def add_shortened(place: Place) -> None:
    """The name without its generic word. It is no weaker than the main name where that has none."""
    main = shorten(place.name)
    if main != place.name:
        place.add([main], "shortened")
    place.add(
        {shorten(name) for name, form in place.forms.items() if form == "alternate"} - {*place.forms}, "shortened"
    )
    if place.country == "US" and place.name.endswith(" County"):
        place.add([f"{main} Co."], "abbreviation")


def drop_regions_names(divisions: list[Place]) -> None:
    """Natural Earth lists a region's name among those of its districts."""
    districts = [place for place in divisions if place.kind == "district"]
    counts = Counter((place.country, place.admin1, name) for place in districts for name in place.forms)
    for place in districts:
        place.forms = {
            name: form
            for name, form in place.forms.items()
            if counts[place.country, place.admin1, name] < _TOO_MANY_NAMESAKES
        }


def apply_lists(areas: dict[str, Place]) -> None:
    """The names and points of `names.yaml`."""
    lists = additions("names")
    by_key = {place.country: place for place in areas.values() if place.kind == "country"}
    for kind in ("district", "region"):
        of_kind = [place for place in areas.values() if place.kind == kind]
        by_key |= {f"{place.country} {name}": place for place in of_kind for name in place.forms}
        by_key |= {f"{place.country} {place.name}": place for place in of_kind}
    if unknown := [
        key for form in ("main", "alternate", "abbreviation", "demonym") for key in lists[form] if key not in by_key
    ]:
        raise SystemExit(f"names.yaml: no such areas: {unknown}")
    for key, name in lists["main"].items():
        by_key[key].rename(name)
    for form in ("alternate", "abbreviation"):
        for key, names in lists[form].items():
            by_key[key].forms |= dict.fromkeys(listed(names), form)
    for key, names in lists["demonym"].items():
        add_demonyms(by_key[key], listed(names))
    for key, point in lists["points"].items():
        by_key[key].lat, by_key[key].lon = map(float, listed(point))
    for key, names in lists["not_names"].items():
        for name in listed(names):
            by_key[key].forms.pop(name, None)
