"""Which of a table's columns is the text, the latitude and so on."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from geovw.corpus.documents import SCHEMA
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError, did_you_mean

# Columns of geovw's own bookkeeping start with a character that no header holds.
INTERNAL = "\0"
LINE = f"{INTERNAL}line"
CITY = f"{INTERNAL}city"
# What a format holds outside its table, as a GeoJSON Feature does its geometry and id.
OWN_COLUMNS = {role: INTERNAL + role for role in ("id", "lat", "lon")}

# In order of preference, as `name_key` writes them.
USUAL_NAMES = {
    "id": ("id", "idstr", "docid", "documentid", "tweetid", "postid", "hashedtweetid", "hasheduserid"),
    "text": ("text", "fulltext", "tweettext", "content", "body", "tweet", "message", "document", "description"),
    "lat": ("lat", "latitude", "decimallatitude"),
    "lon": ("lon", "longitude", "lng", "long", "decimallongitude"),
    "split": ("split",),
    "user": ("user", "userid", "authorid", "username", "author", "screenname"),
    "date": ("date", "createdat", "timestamp", "datetime", "time"),
}
MEANINGS = {"lat": "latitude", "lon": "longitude"}
NO_COLUMN = "none"
HEADER_SEARCH_LINES = 50
MAX_NAME_CHARACTERS = 200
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


def find_roles(columns: Sequence[str], settings: CorpusSettings) -> dict[str, str]:
    """For each document column that the table has, the table's name for it.

    >>> find_roles(["Body", "place.lat", "Longitude (deg)"], CorpusSettings())
    {'text': 'Body', 'lat': 'place.lat', 'lon': 'Longitude (deg)'}
    """
    chosen = chosen_columns(settings)
    roles = {role: found for role, name in chosen.items() if name and (found := find_column(name, columns))}
    free = [column for column in columns if column not in roles.values()]
    for role, names in USUAL_NAMES.items():
        if role not in chosen and (found := _find_usual(names, free, loosely=role in MEANINGS)):
            roles[role] = found
    return roles


def chosen_columns(settings: CorpusSettings) -> dict[str, str | None]:
    """The roles that the settings decide, with None for those switched off."""
    typed = {role: getattr(settings, f"{role}_column") for role in USUAL_NAMES}
    return {role: None if name == NO_COLUMN else name for role, name in typed.items() if name is not None}


def _find_usual(names: Sequence[str], columns: Sequence[str], *, loosely: bool) -> str | None:
    if found := next(filter(None, (find_column(name, columns) for name in names)), None):
        return found
    if not loosely:
        return None
    # A unit after the name or a JSON path before it will do, unless that leaves a choice.
    fitting = [column for column in columns if name_key(re.sub(r"[(\[].*", "", column).rpartition(".")[2]) in names]
    return fitting[0] if len(fitting) == 1 else None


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
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell.strip()
        names.append(f"{name or 'column'} {number}" if not name or name in names else name)
    return names


def find_header(rows: Iterable[Sequence[str]], settings: CorpusSettings) -> tuple[int, int]:
    """How many document columns the likeliest header names, and its index. Title rows may stand above it."""
    names = ([cell.strip() for cell in row if len(cell) < MAX_NAME_CHARACTERS] for row in rows)
    counts = [len(find_roles(row, settings)) for row in islice(names, HEADER_SEARCH_LINES)]
    return max(counts), counts.index(max(counts))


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
    return GeovwError(
        f"{where}: no {MEANINGS.get(role, role)} column was found among {_listed(columns)}. "
        f"Call it `{role}` in a header row, or name it with --set {role}_column=NAME."
    )


def missing_field(where: str, name: str, columns: Sequence[str]) -> GeovwError:
    return GeovwError(f"{where}: the column {name!r} is needed, but is not there. {did_you_mean(name, columns)}")


def _listed(columns: Sequence[str]) -> str:
    names = ", ".join(repr(name[:LISTED_CHARACTERS]) for name in columns[:N_LISTED])
    return f"{names}, ..." if len(columns) > N_LISTED else names
