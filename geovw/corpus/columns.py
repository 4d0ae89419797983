"""Which of a table's columns is the text, the latitude and so on."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.documents import SCHEMA
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError, did_you_mean

# Columns of geovw's own bookkeeping start with a character that no header holds.
INTERNAL = "\0"
LINE = f"{INTERNAL}line"
# A row's number from 0 as it was read. Rows that are set aside have theirs too, so it does not depend on the settings.
ROW = f"{INTERNAL}row"
CITY = f"{INTERNAL}city"
UNCERTAINTY_KM = f"{INTERNAL}uncertainty_km"
# What a format holds outside its table, as a GeoJSON Feature does its geometry and id.
OWN_COLUMNS = {role: INTERNAL + role for role in ("id", "lat", "lon")}

# In order of preference, as `name_key` writes them: English, then Darwin Core's terms, then other languages.
USUAL_NAMES = {
    role: names.split()
    for role, names in {
        "id": "id idstr docid documentid tweetid postid hashedtweetid hasheduserid occurrenceid",
        "text": "text fulltext tweettext content body tweet message document description locality verbatimlocality "
        "texte texto testo tekst teksti metin текст 文本 テキスト 本文 텍스트 النص",
        "lat": "lat latitude decimallatitude latitud latitudine breitengrad breedtegraad enlem широта 纬度 緯度 위도",
        "lon": "lon longitude lng long decimallongitude longitud longitudine längengrad lengtegraad boylam долгота "
        "经度 經度 経度 경도",
        "point": "",
        "uncertainty": "coordinateuncertaintyinmeters",
        "split": "split",
        "user": "user userid authorid username author screenname",
        "date": "date createdat timestamp datetime time eventdate",
    }.items()
}
# In a museum's sheet, a description is of the specimen and not of the place.
_DARWIN_CORE_TERMS = {
    "occurrenceid",
    "decimallatitude",
    "verbatimlocality",
    "scientificname",
    "catalognumber",
    "coordinateuncertaintyinmeters",
}
_DARWIN_CORE_NAMES = USUAL_NAMES | {"text": ["text", "locality", "verbatimlocality", *USUAL_NAMES["text"]]}
# These mean latitude and longitude only as a pair, and only where nothing else does. `POINT_X` is one, but the
# `count_x` of two merged tables is not.
_VAGUE_LAT_WORDS, _VAGUE_LON_WORDS = ["y", "breite"], ["x", "länge"]
_PLACE_WORDS = ("point", "centroid", "coord", "koord", "geo", "gps", "wgs", "dd", "location")
MEANINGS = {"lat": "latitude", "lon": "longitude"}
NO_COLUMN = "none"
N_LISTED = 20
LISTED_CHARACTERS = 40


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name without what people vary: letter case, spacing, punctuation and the way accents are encoded.

    >>> name_key(" User Location") == name_key("user_location")
    True
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """The column with exactly this name, else the first that differs only in case or spacing."""
    if name in columns:
        return name
    key = name_key(name)
    return next((column for column in columns if name_key(column) == key), None)


def find_roles(columns: Sequence[str], settings: CorpusSettings, trained_on: str | None = None) -> dict[str, str]:
    """For each document column that the table has, the table's name for it.

    `trained_on` names the text column that a model learned from, which comes before the usual names.

    >>> find_roles(["Body", "place.lat", "Longitude (deg)"], CorpusSettings())
    {'text': 'Body', 'lat': 'place.lat', 'lon': 'Longitude (deg)'}
    """
    chosen = chosen_columns(settings)
    roles = {role: found for role, name in chosen.items() if name and (found := find_column(name, columns))}
    free = [column for column in columns if column not in roles.values()]
    if trained_on and "text" not in chosen and (found := find_column(trained_on, free)):
        roles["text"] = found
    keys = {_bare_key(column): column for column in reversed(free) if column not in roles.values()}
    for role, names in (_DARWIN_CORE_NAMES if is_darwin_core(columns) else USUAL_NAMES).items():
        if role not in chosen and role not in roles and (name := next((name for name in names if name in keys), None)):
            roles[role] = name if name in free else keys[name]
    return roles | _find_coordinates([column for column in free if column not in roles.values()], roles, chosen)


def is_darwin_core(columns: Iterable[str]) -> bool:
    return not _DARWIN_CORE_TERMS.isdisjoint(map(_bare_key, columns))


def _bare_key(column: str) -> str:
    return name_key(column.removeprefix("dwc:"))


def _find_coordinates(columns: list[str], roles: dict[str, str], chosen: Container[str]) -> dict[str, str]:
    """Columns such as `place.lat`, `Longitude (deg)` or `GPS_Lat`, or else `X` and `Y`, if there is no choice."""
    missing = [axis for axis in MEANINGS if axis not in roles and axis not in chosen]
    found = {}
    for axis in missing:
        fitting = [column for column in columns if "".join(_words(_last_step(column))) in USUAL_NAMES[axis]]
        if len(fitting) == 1:
            found[axis] = fitting[0]
    if len(missing) == len(MEANINGS) and not found:
        vague = [column for column in columns if _is_vague_axis(column)]
        pairs = _pairs(columns, USUAL_NAMES["lat"], USUAL_NAMES["lon"]) or _pairs(
            vague, _VAGUE_LAT_WORDS, _VAGUE_LON_WORDS
        )
        found = dict(zip(MEANINGS, pairs[0], strict=True)) if len(pairs) == 1 else {}
    return found


def _is_vague_axis(column: str) -> bool:
    return all(
        word in (*_VAGUE_LAT_WORDS, *_VAGUE_LON_WORDS) or word.startswith(_PLACE_WORDS) for word in _words(column)
    )


def _last_step(path: str) -> str:
    return re.sub(r"^[^(\[]*\.(?=\w)", "", path)


def _pairs(columns: list[str], lat_words: list[str], lon_words: list[str]) -> list[tuple[str, str]]:
    """The pairs of columns whose names differ only in one word, for latitude in one and longitude in the other."""

    def by_other_words(axis_words: list[str]) -> dict[tuple[str, ...], str]:
        named = (column for column in columns if any(word in axis_words for word in _words(column)))
        return {tuple(word for word in _words(column) if word not in axis_words): column for column in named}

    lats, lons = by_other_words(lat_words), by_other_words(lon_words)
    return [(lats[others], lons[others]) for others in lats if others in lons]


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    """The words of a name before any unit in brackets.

    >>> _words("gpsLat_DD (°N)")
    ('gps', 'lat', 'dd')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.split(r"[(\[]", unicodedata.normalize("NFKC", name))[0])
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def chosen_columns(settings: CorpusSettings) -> dict[str, str | None]:
    """The roles that the settings decide, with None for those switched off."""
    typed = {role: getattr(settings, f"{role}_column") for role in USUAL_NAMES}
    return {role: None if name == NO_COLUMN else name for role, name in typed.items() if name is not None}


def ids_or_numbers(batch: pa.Table) -> pa.ChunkedArray:
    """Each document's id, or its row's number where it has none."""
    return pc.coalesce(batch["id"], batch[ROW].cast(pa.string())) if ROW in batch.column_names else batch["id"]


def visible(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if not name.startswith(INTERNAL)]


def field_names(columns: Iterable[str]) -> list[str]:
    """The metadata fields among a document table's columns."""
    return [name for name in visible(columns) if name not in SCHEMA.names]


def distinct_names(header: Iterable[str]) -> list[str]:
    """A header's names, trimmed, with blank and repeated ones numbered.

    >>> distinct_names(["", " note", "note"])
    ['column 1', 'note', 'note 3']
    """
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.replace(INTERNAL, "").strip()
        while not name or name in names:
            name = f"{name or 'column'} {number}"
        names[name] = None
    return list(names)


def check_unambiguous(roles: dict[str, str], columns: Sequence[str], needed: Iterable[str], where: str) -> None:
    """Refuse a table whose header names a needed column twice, which `distinct_names` has numbered."""
    for role in needed:
        for number, column in enumerate(columns, 1):
            if role in roles and column == f"{roles[role]} {number}":
                raise GeovwError(
                    f"{where}: two columns are named {roles[role]!r}. Rename one, or choose with "
                    f"--set {role}_column='{roles[role]}' (the first) or '{column}'."
                )


def missing_column(where: str, role: str, columns: Sequence[str], settings: CorpusSettings) -> GeovwError:
    if typed := chosen_columns(settings).get(role):
        return GeovwError(f"{where}: no column is named {typed!r} (`{role}_column`). {did_you_mean(typed, columns)}")
    headless = " If each line is a text and none is a header, use --set format=lines." if role == "text" else ""
    return GeovwError(
        f"{where}: no {MEANINGS.get(role, role)} column was found among {_listed(columns)}. "
        f"Call it `{role}` in a header row, or name it with --set {role}_column=NAME.{headless}"
    )


def missing_field(where: str, name: str, columns: Sequence[str]) -> GeovwError:
    return GeovwError(f"{where}: the column {name!r} is needed, but is not there. {did_you_mean(name, columns)}")


def _listed(columns: Sequence[str]) -> str:
    names = ", ".join(repr(name[:LISTED_CHARACTERS]) for name in columns[:N_LISTED])
    return f"{names}, ..." if len(columns) > N_LISTED else names
