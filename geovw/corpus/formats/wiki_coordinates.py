"""The point of an article's subject, from its coordinate templates or its infobox, whatever its wiki calls that."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from geovw.corpus.formats.wikitext import templates

Point = tuple[float, float]

# Most pages fail this one search, and are never parsed.
MAY_HAVE_POINT = re.compile(
    r"[{|]\s*+(?:coor|geocoordenadas|geo\s*\||lat(?:itud(?:e|ine)?|[_ ]?(?:deg(?:rees)?|d|g))?\s*=|breitengrad)",
    re.IGNORECASE,
)
COORD_NAME = re.compile(r"coords?|coor(?: title| at)?(?: dm?s?)?|geocoordenadas|geo")
# These have an infobox's parameters, but mark some other place on a map, as Wikivoyage's listings do.
MARKER_NAME = re.compile(r".*(?:~|\bmap\b|mapframe|karte|marker|listing|vcard).*|see|do|buy|eat|drink|sleep|go")
INFOBOX_NAME = re.compile(r"infobox|info/|geobox")
OFF_EARTH_NAME = re.compile(
    r"\b(?:lunar|mars|martian|marte|venus|vênus|feature on|mond(?:krater|struktur)|marskrater)\b"
)
OTHER_GLOBE = re.compile(r"globe\s*[:=]\s*+(?!earth|terra|erde)[a-z]")
# The parameters for degrees, minutes, seconds and hemisphere, of latitude and of longitude, without underscores.
INFOBOX_PARAMETERS = [
    (("latd", "latm", "lats", "latns"), ("longd", "longm", "longs", "longew")),
    (("latdeg", "latmin", "latsec", "latdir"), ("londeg", "lonmin", "lonsec", "londir")),
    (("latg", "latm", "lats", "latp"), ("long", "lonm", "lons", "lonp")),
    (("latd", "latm", "lats", "latns"), ("lond", "lonm", "lons", "lonew")),
    (("latdeg", "latmin", "latsec", "latdir"), ("longdeg", "longmin", "longsec", "longdir")),
    (
        ("latdegrees", "latminutes", "latseconds", "latdirection"),
        ("longdegrees", "longminutes", "longseconds", "longdirection"),
    ),
    (("latitude",), ("longitude",)),
    (("latitud",), ("longitud",)),
    (("latitudine",), ("longitudine",)),
    *((("lat",), (name,)) for name in ("long", "lon", "lng")),
    (("breitengrad",), ("längengrad",)),
]
NUMBER = re.compile(r"[-+]?\d+(?:\.\d*)?")
LATITUDE_SIGNS = {"n": 1, "s": -1}
LONGITUDE_SIGNS = {"e": 1, "w": -1, "l": 1, "o": -1}  # Leste and oeste.
GERMAN_LONGITUDE_SIGNS = {"e": 1, "w": -1, "o": 1}  # Ost.


class Template(NamedTuple):
    name: str
    positional: list[str]
    named: dict[str, str]


def page_point(wikitext: str) -> Point | None:
    """The point shown by the title, else the infobox's, else the page's only one. A list of places has none.

    >>> page_point("{{coord|1|2}} {{Coord|30|15|N|97|45|W|display=inline,title}}")
    (30.25, -97.75)
    """
    if not MAY_HAVE_POINT.search(wikitext):
        return None
    by_title, in_infobox, in_other_templates, inline = [], [], set(), set()
    for source in map(str.lower, templates(wikitext)):
        name = source.partition("|")[0].replace("_", " ").strip()
        if INFOBOX_NAME.match(name):
            if OFF_EARTH_NAME.search(name) or OTHER_GLOBE.search(source):
                return None
            in_infobox.append(_infobox_point(_parse(name, source)))
        elif name == "coordinate" or COORD_NAME.fullmatch(name):
            template = _parse(name, source)
            point = None if OTHER_GLOBE.search(source) else _template_point(template)
            if _is_by_title(template):
                by_title.append(point)
            else:
                inline.add(point)
        elif MAY_HAVE_POINT.search(source) and not MARKER_NAME.fullmatch(name):
            if OFF_EARTH_NAME.search(name) or OTHER_GLOBE.search(source):
                return None
            in_other_templates.add(_infobox_point(_parse(name, source)))
    if by_title:
        return by_title[0]
    # A template of unknown name is the infobox if it alone has a point. Several are the rows of a list.
    only = [points.pop() for points in (in_other_templates - {None}, inline) if len(points) == 1]
    return next(filter(None, [*in_infobox, *only]), None)


def _parse(name: str, source: str) -> Template:
    template = Template(name, [], {})
    for argument in source.split("|")[1:]:
        key, equals, value = argument.partition("=")
        if equals:
            template.named[key.strip().replace("_", "").replace(" ", "")] = value.strip()
        else:
            template.positional.append(key.strip())
    return template


def _is_by_title(template: Template) -> bool:
    if template.name == "coordinate":
        return bool(template.named.get("article")) or not template.named.get("text")
    if template.name == "geo":
        return True
    display = template.named.get("display", "")
    return "title" in display or display in ("t", "it", "ti") or " title" in template.name or " at" in template.name


def _template_point(template: Template) -> Point | None:
    if template.name == "coordinate":
        lat, lon = (template.named.get(key, "").split("/") for key in ("ns", "ew"))
        return _point(lat, lon, GERMAN_LONGITUDE_SIGNS)
    parts = template.positional
    if template.name == "geocoordenadas" and parts:
        parts = parts[0].split("_")
    lat_end = next((index + 1 for index, part in enumerate(parts[:4]) if part in LATITUDE_SIGNS), None)
    if lat_end is None:
        # Signed decimals. A third number would mean degrees and minutes that lack their hemisphere.
        return None if any(map(NUMBER.fullmatch, parts[2:3])) else _point(parts[:1], parts[1:2], LONGITUDE_SIGNS)
    lon_end = next((index + 1 for index, part in enumerate(parts) if part in LONGITUDE_SIGNS), 0)
    return _point(parts[:lat_end], parts[lat_end:lon_end], LONGITUDE_SIGNS)


def _infobox_point(infobox: Template) -> Point | None:
    for axes in INFOBOX_PARAMETERS:
        lat, lon = ("/".join(infobox.named.get(key, "") for key in keys).split("/") for keys in axes)
        if point := _point(lat, lon, GERMAN_LONGITUDE_SIGNS if "breitengrad" in axes[0] else LONGITUDE_SIGNS):
            return point
    return None


def _point(lat_parts: Sequence[str], lon_parts: Sequence[str], longitude_signs: dict[str, int]) -> Point | None:
    lat, lon = _degrees(lat_parts, LATITUDE_SIGNS), _degrees(lon_parts, longitude_signs)
    return None if lat is None or lon is None else (lat, lon)


def _degrees(parts: Sequence[str], signs: dict[str, int]) -> float | None:
    """Degrees, then any of minutes, seconds and a hemisphere, as one signed number."""
    numbers = [part.strip().replace(",", ".").replace("−", "-") for part in parts]
    sign = signs[numbers.pop()] if numbers and numbers[-1] in signs else 1
    if not numbers or not numbers[0] or any(numbers[3:]) or not all(map(NUMBER.fullmatch, filter(None, numbers))):
        return None
    size = sum(abs(float(number or 0)) / 60**place for place, number in enumerate(numbers[:3]))
    return -size if numbers[0].startswith("-") else sign * size
