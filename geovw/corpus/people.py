"""Whether people wrote a corpus about their own whereabouts, and if so which rows are one person's."""

import re
from itertools import product
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.columns import name_key
from geovw.corpus.hashing import combine, hash_strings
from geovw.corpus.rows import IDENTITY, Rows
from geovw.corpus.settings import CorpusSettings
from geovw.geo.sphere import PRIVATE_DECIMALS

Protection = Literal["authors", "places", "none"]
"""How people are told apart: by a column of authors, by the places they write from, or not at all."""

# A mention, a hashtag or an emoji. Articles and catalogues have them in under 1% of their texts, and tweets in most.
_MARK_OF_A_POST = r"(?:^|[^\w@#&/.])(?:[@＠][A-Za-z_]\w|[#＃]\pL{3})|[\x{1f300}-\x{1faff}]"
LEAST_POSTS_SHARE = 0.05
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 2000, 500
_NAMES_OF_POSTS = re.compile("(tweet|toot|post)s?(text)?")
_COLUMNS_A_ROW = 2**32


def choose_protection(rows: Rows, settings: CorpusSettings, text_column: str | None) -> Protection:
    if settings.personal is False:
        return "none"
    if rows.has_users:
        return "authors"
    is_named_so = _NAMES_OF_POSTS.fullmatch(name_key(text_column or "text"))
    return "places" if settings.personal or is_named_so or are_posts(rows) else "none"


def are_posts(rows: Rows) -> bool:
    """Whether the texts look like those of social media."""
    hashes = rows[IDENTITY]
    last = min(SAMPLE_TEXTS, len(rows)) - 1
    sample = np.flatnonzero(hashes <= np.partition(hashes, last)[last])
    n_marked = 0
    for texts in rows.read("text", sample):
        marked = pc.match_substring_regex(pc.utf8_slice_codeunits(texts, 0, SAMPLE_CHARACTERS), _MARK_OF_A_POST)
        n_marked += pc.sum(marked).as_py()
    return n_marked >= LEAST_POSTS_SHARE * len(sample)


def in_words(protection: Protection, settings: CorpusSettings, authors_column: str | None) -> str:
    """The line by which every training says whether it protected people."""
    if protection == "none":
        why = "`personal` is false" if settings.personal is False else "no authors or posts were found"
        return f"People are not protected, as {why}: the model keeps exact points and every word."
    how = f"the authors in {authors_column!r}" if authors_column else "their authors"
    how = how if protection == "authors" else "the places they post from, as no column names them"
    return f"People are protected, told apart by {how}: points are rounded and rare words forgotten."


def person_keys(rows: Rows, protection: Protection) -> pa.Array:
    """A hash for each person, and null for a row whose writer is unknown."""
    if protection == "places":
        return pa.array(_home_cells(rows.degrees))
    users = rows.table["user"]
    return pa.array(hash_strings(users), mask=users.is_null().to_numpy())


def _home_cells(degrees: np.ndarray) -> np.ndarray:
    """For each point, the busiest of the nine cells around its own.

    The points of one home scatter, and where they straddle the corner of a cell they would pass for four people.
    """
    row, column = np.rint(degrees * 10**PRIVATE_DECIMALS).astype(np.int64).T
    cells, cell_of, counts = np.unique(row * _COLUMNS_A_ROW + column, return_inverse=True, return_counts=True)
    busiest, most = cells.copy(), np.zeros_like(counts)
    for north, east in product((-1, 0, 1), repeat=2):
        wanted = cells + north * _COLUMNS_A_ROW + east
        found = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
        better = (cells[found] == wanted) & (counts[found] > most)
        busiest[better], most[better] = wanted[better], counts[found[better]]
    return combine(np.zeros(len(cells), np.uint64), busiest)[cell_of]
