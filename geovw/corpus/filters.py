"""The filters by which Wing and Baldridge's Twitter and Flickr corpora were prepared."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import as_mask, count_aside
from geovw.corpus.columns import field_names, find_column
from geovw.corpus.documents import Tally
from geovw.corpus.hashing import hash_strings
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.values import Column
from geovw.errors import GeovwError
from geovw.geo.sphere import degrees_of

MIN_WORD_LETTERS = 3


def row_name(table: pa.Table, row: int) -> str:
    """Names a document once its file and line are no longer known."""
    for name in ("id", "user"):
        if (value := table[name][row].as_py()) is not None:
            return f"{name} {value}"
    return f"at {table['lat'][row].as_py()}, {table['lon'][row].as_py()}"


def drop(table: pa.Table, unwanted: np.ndarray, reason: str, tally: Tally) -> pa.Table:
    count_aside(tally, reason, unwanted, lambda row: row_name(table, row), fault=False)
    return table.filter(~unwanted) if unwanted.any() else table


def needed_field(table: pa.Table, name: str, setting: str) -> Column:
    found = find_column(name, field_names(table.column_names))
    if found is None:
        raise GeovwError(f"The setting `{setting}` needs a column {name!r} in every file, and one has none.")
    return table[found]


def is_blank(strings: Column) -> np.ndarray:
    return ~as_mask(pc.match_substring_regex(strings, r"[^\s\pZ]"))


def filter_posts(batch: pa.Table, settings: CorpusSettings, tally: Tally) -> pa.Table:
    """The filters that judge one post at a time. A post without a point passes those on place."""
    if settings.empty_filter:
        batch = drop(batch, is_blank(batch["text"]), "no text or tags", tally)
    if settings.languages:
        primary = pc.utf8_lower(pc.replace_substring_regex(needed_field(batch, "lang", "languages"), r"[-_].*|\s", ""))
        wanted = pc.is_in(primary, pa.array([language.lower() for language in settings.languages]))
        batch = drop(batch, ~as_mask(wanted), "in another language", tally)
    if settings.box:
        south, west, north, east = settings.box
        lat, lon = degrees_of(batch).T
        # A box whose west lies east of its east crosses the antimeridian.
        beside = (lon < west) | (lon > east) if west <= east else (lon < west) & (lon > east)
        batch = drop(batch, (lat < south) | (lat > north) | beside, "outside the box", tally)
    if settings.near_city_km:
        batch = drop(batch, _far_from_cities(degrees_of(batch), settings), "not near a city", tally)
    return batch


def _far_from_cities(degrees: np.ndarray, settings: CorpusSettings) -> np.ndarray:
    from geovw.geo import sphere
    from geovw.geo.cities import GEONAMES, load_cities

    centres = degrees_of(load_cities(settings.cities or GEONAMES))
    far, located = np.zeros(len(degrees), bool), ~np.isnan(degrees[:, 0])
    points = degrees[located]
    far[located] = sphere.distance_km(points, centres[sphere.nearest(points, centres)]) > settings.near_city_km
    return far


def filter_words(text: Column) -> pa.Array:
    """Keep the alphabetic words of three or more letters, without the punctuation around them.

    >>> filter_words(pa.array(["Go to Café Olé, @me at 10am!\\n(now) #fun http://a.b"])).to_pylist()
    ['Café Olé\\nnow']
    """
    edge = r"""[.,;:!?"'()\[\]…“”‘’*-]*"""
    # A word that fits the first branch is kept as its group. Any other is matched whole by the second and dropped.
    word = rf"(?m){edge}(\pL[\pL\pM]{{{MIN_WORD_LETTERS - 1},}}){edge}(?:[^\S\n]+|$)|\S+"
    spaced = pc.replace_substring_regex(text, word, r"\1 ")
    return pc.replace_substring_regex(pc.replace_substring_regex(spaced, " +", " "), "(?m)^ | $", "")


def hash_word_sets(text: Column) -> np.ndarray:
    """Equal for texts with the same words in any order and letter case."""
    words = (sorted(set(document.lower().split())) for document in text.to_pylist())
    return hash_strings(pa.array(map(" ".join, words), pa.large_string()))
