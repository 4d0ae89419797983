"""Finding a table's column of authors where it has none of the usual names.

A name that means "author" settles it. Under any other name, authors show in that each value recurs near one spot. So do
towns, and what is neither known for a place nor for a person is asked about.
"""

import re
import shlex
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import as_mask
from geovw.corpus.rows import IDENTITY, Rows
from geovw.corpus.values import blank_to_null
from geovw.errors import GeovwError
from geovw.geo import sphere
from geovw.geo.sphere import degrees_of


def _words(name: str) -> list[str]:
    """
    >>> _words("user.screenName2"), _words("Città")
    (['user', 'screen', 'name'], ['citta'])
    """
    parted = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", parted) if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+", bare.casefold())


def _word_set(listed: str) -> set[str]:
    return set(_words(listed))


_AUTHOR_WORDS = _word_set(
    "user username userid author handle screen screenname nick nickname sender poster tweeter person pseudonym "
    "usuario utilisateur utente utilizador benutzer benutzername nutzer gebruiker användare käyttäjä użytkownik "
    "kullanıcı pengguna autor auteur autore verfasser absender yazar пользователь автор користувач مستخدم المستخدم "
    "用户 用户名 用戶 作者 ユーザー ユーザー名 投稿者 사용자 작성자"
)
# These name a row's id or a kind of thing as often as a person, so their values must recur.
_ACCOUNT_WORDS = _word_set("uid owner account acct creator member participant respondent cuenta compte konto conta")
_FILLER_WORDS = _word_set("id str name key hash hashed from by de d nom nombre nome tweet post twitter")
# Towns, regions, times, and the columns of a museum's catalogue, which recur at one site.
_OTHER_WORDS = _word_set(
    "place location locality town city village municipality parish borough neighborhood neighbourhood suburb district "
    "county state province region country admin zip zipcode postcode postal fips geonameid geohash address street site "
    "station island zone timezone tz offset date time year month day category class type topic lang language title "
    "description bio note remarks comment "
    "latitude longitude lat lon coordinate elevation altitude depth event habitat recorded collector identified "
    "scientific species genus family taxon epithet georeference georeferenced geography "
    "ort stadt gemeinde kreis bundesland plz ville commune departement lieu ciudad municipio provincia estado lugar "
    "cidade città comune regione plaats stad gemeente kommune miasto şehir kota город регион область 城市 省 地点 도시"
)
# A decimal number, a date, an offset from UTC, or a zone of the tz database.
_NO_NAME = (
    r"^(?:[-+]?\d+[.,]\d+$|\d{1,4}[-/.]\d\d?[-/.]\d|(?:UTC|GMT)|(?:Africa|America|Asia|Europe|Australia|Pacific)/)"
)
MOST_NAME_BYTES = 64
# At least this share of the rows must have a value that recurs.
LEAST_RECURRING_SHARE = 0.1
# How near a person's posts lie to each other, and how many values must show it: at their home, or about their town.
FEWEST_VALUES_BY_KM = {1.0: 3, 15.0: 20}
FEWEST_ACCOUNTS = 20
# By how much more often rows with one value lie that near than any two rows do.
LEAST_EXCESS = 0.25
N_SAMPLED_VALUES = 200
# A town's rows lie within this distance of its point in the gazetteer, and an area's within this beyond its radius.
TOWN_KM = 30.0


class _Recurring(NamedTuple):
    """Each row whose value recurs, but for one row a value: its `anchor`."""

    row: np.ndarray
    anchor: np.ndarray

    @property
    def anchors(self) -> np.ndarray:
        return np.unique(self.anchor)


def read_column(rows: Rows, name: str) -> pa.ChunkedArray:
    if name == "id":
        return rows.table["id"]
    pieces = [chunk for piece in rows.read(name, np.arange(len(rows))) for chunk in piece.chunks]
    return blank_to_null(pa.chunked_array([piece.cast(pa.string()) for piece in pieces]))


def find_authors(rows: Rows, fields: Sequence[str], corpus_name: str) -> str | None:
    """The field that names the rows' authors, if any. Raises if one may, but is not called so."""
    named, suspects = {}, {}
    for name in ["id", *fields]:
        words = [word for word in _words(name) if word not in _FILLER_WORDS]
        meaning = set(words)
        # The last word says what a name is of: `user_location` is a place, but `comment_author` a person.
        is_other = meaning & _OTHER_WORDS and words[-1] not in _AUTHOR_WORDS | _ACCOUNT_WORDS
        if is_other or _is_long_text(rows, name):
            continue
        column = read_column(rows, name)
        if column.null_count == len(column):
            continue
        n_values = len(column.unique())
        if meaning and meaning <= _AUTHOR_WORDS:
            named[name] = n_values
        elif n_values < len(column) and (recurring := _recurring(rows, column)):
            is_account = bool(meaning) and meaning <= _AUTHOR_WORDS | _ACCOUNT_WORDS
            if is_account and (len(recurring.anchors) >= FEWEST_ACCOUNTS or _is_local(rows, recurring)):
                named[name] = n_values
            elif _is_local(rows, recurring) and not _is_place_or_time(rows, column, recurring.anchors):
                suspects[name] = n_values
    if suspects and not named:
        name = max(suspects, key=suspects.__getitem__)
        raise GeovwError(
            f"{corpus_name}: does the column {name!r} say who wrote each text? Its values each recur near one spot, as "
            f"people do near their homes. If so, protect them with --set user_column={shlex.quote(name)}. If it names "
            "places or things, use --set user_column=none."
        )
    # A person may change their name, so the column with the fewest values parts the fewest people in two.
    return min(
        named, key=lambda name: (named[name] < min(FEWEST_ACCOUNTS, max(named.values())), named[name]), default=None
    )


def _is_long_text(rows: Rows, name: str) -> bool:
    if name == "id":
        return False
    first_part = next(rows.read(name, np.arange(min(len(rows), N_SAMPLED_VALUES))))
    return pc.mean(pc.binary_length(first_part)).as_py() > MOST_NAME_BYTES


def _recurring(rows: Rows, column: pa.ChunkedArray) -> _Recurring | None:
    filled = np.flatnonzero(as_mask(column.is_valid()))
    values = pc.index_in(column.drop_null(), column.unique()).to_numpy()
    # The anchor is chosen by hash, so that the order of the rows does not matter.
    hashes, greatest = rows[IDENTITY][filled], np.zeros(len(column), np.uint64)
    np.maximum.at(greatest, values, hashes)
    is_anchor, anchor_of = hashes == greatest[values], np.zeros(len(column), np.int64)
    anchor_of[values[is_anchor]] = filled[is_anchor]
    recurring = _Recurring(filled[~is_anchor], anchor_of[values[~is_anchor]])
    return recurring if len(recurring.row) + len(recurring.anchors) >= LEAST_RECURRING_SHARE * len(rows) else None


def _is_local(rows: Rows, recurring: _Recurring) -> bool:
    """Whether rows lie near the anchor of their own value, much more often than near that of another."""
    sample = np.argsort(rows[IDENTITY][recurring.row])[: N_SAMPLED_VALUES * FEWEST_ACCOUNTS]
    row, anchor = recurring.row[sample], recurring.anchor[sample]
    own_km, other_km = rows.apart_km(row, anchor), rows.apart_km(row, np.roll(anchor, 1))
    return any(
        len(recurring.anchors) >= fewest and np.mean(own_km <= km) - np.mean(other_km <= km) >= LEAST_EXCESS
        for km, fewest in FEWEST_VALUES_BY_KM.items()
    )


def _is_place_or_time(rows: Rows, column: pa.ChunkedArray, anchors: np.ndarray) -> bool:
    """Whether most values are times, measures, what their texts are about, or the names of places where they lie."""
    sample = np.sort(anchors[np.argsort(rows[IDENTITY][anchors])[:N_SAMPLED_VALUES]])
    values = column.take(sample)
    texts = [text.casefold() for piece in rows.read("text", sample) for text in piece.to_pylist()]
    names = [value.partition(",")[0].strip() for value in values.to_pylist()]
    in_text = [
        name.istitle() and not re.search(r"[\d_]", name) and name.casefold() in text
        for name, text in zip(names, texts, strict=True)
    ]
    explained = as_mask(pc.match_substring_regex(values, _NO_NAME)) | in_text
    return explained.mean() >= 1 / 2 or (explained | _names_its_place(names, rows.degrees[sample])).mean() >= 1 / 2


def _names_its_place(names: list[str], degrees: np.ndarray) -> np.ndarray:
    from geovw.geo.gazetteer import load_gazetteer

    gazetteer = load_gazetteer()
    asked = pa.table({"key": pc.utf8_lower(pa.array(names)), "row": np.arange(len(names))})
    known = pa.table({"key": pc.utf8_lower(gazetteer.names["name"]), "place": gazetteer.names["place"]})
    found = known.filter(pc.is_in(known["key"], asked["key"])).join(asked, "key", join_type="inner")
    places, row = gazetteer.places.take(found["place"]), found["row"].to_numpy()
    reach_km = TOWN_KM + 2 * places["radius_km"].to_numpy()
    return np.isin(np.arange(len(names)), row[sphere.distance_km(degrees[row], degrees_of(places)) <= reach_km])
