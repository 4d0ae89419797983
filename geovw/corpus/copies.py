"""Which documents are copies of one another.

Equal words alone do not make a copy: many people write "Paris". There must also be a reason to doubt a coincidence,
such as a long text, the mark of a repost, or the same spot.
"""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from geovw.corpus import sketches
from geovw.corpus.checks import as_mask
from geovw.corpus.hashing import hash_strings, is_repeated
from geovw.corpus.rows import IDENTITY, Rows

# Nobody writes this many bytes of letters twice by chance: about eight English words, or fourteen Chinese characters.
DISTINCTIVE_BYTES = 40
# A spot is about 100 m across. A copy's point may have been rounded, which moves it by less than `NEARBY_KM`.
SPOT_DECIMALS = 3
NEARBY_KM = 1.0
# The least `sketches.similarity` of near-copies on one spot, and of long ones elsewhere.
SIMILAR_ON_SPOT, SIMILAR_ELSEWHERE = 0.5, 0.7
# More look-alikes than this are a stock phrase or a template, which new documents will repeat too.
MOST_LOOK_ALIKES = 10
# Long texts tell how often a whole corpus was repeated, if there are this many.
FEWEST_LONG_TEXTS = 20
# Each order finds most near-copies, so that a few find nearly all.
N_ORDERS, BAND_BINS = 4, 3

Pairs = np.ndarray
"""`(2, n)` row numbers."""


class Copies(NamedTuple):
    """For each row."""

    cluster: np.ndarray
    """A label that it shares with its copies and near-copies."""
    duplicate: np.ndarray
    """A label shared with those of its cluster that say nothing more: the same text at the same place."""
    is_repost: np.ndarray

    @classmethod
    def none(cls, n_rows: int) -> "Copies":
        return cls(np.arange(n_rows), np.arange(n_rows), np.zeros(n_rows, bool))

    def without(self, detached: np.ndarray) -> "Copies":
        """With each of some rows a copy of nothing."""
        alone = max(self.cluster.max(), self.duplicate.max()) + np.cumsum(detached)
        return Copies(
            np.where(detached, alone, self.cluster), np.where(detached, alone, self.duplicate), self.is_repost
        )

    def filter(self, kept: np.ndarray) -> "Copies":
        return Copies(*(column[kept] for column in self))


class _Texts(NamedTuple):
    key: np.ndarray
    n_bytes: np.ndarray
    is_repost: np.ndarray
    sketch: np.ndarray


def find_copies(rows: Rows) -> Copies:
    """Only rows that share their opening or their spot with another are read again, unless people wrote them."""
    copies, spots = Copies.none(len(rows)), rows.cells(SPOT_DECIMALS)
    suspect = np.ones(len(rows), bool)
    if not rows.has_users:
        openings = np.concatenate([*map(sketches.opening_keys, rows.read("text", np.arange(len(rows))))])
        suspect = is_repeated(openings) | is_repeated(spots)
    if suspect.any():
        numbers = np.flatnonzero(suspect)
        found = _among(rows.filter(suspect), spots[suspect])
        copies.cluster[suspect], copies.duplicate[suspect] = numbers[found.cluster], numbers[found.duplicate]
        copies.is_repost[suspect] = found.is_repost
    return copies


def _among(rows: Rows, spots: np.ndarray) -> Copies:
    texts = _read_texts(rows)
    is_long = texts.n_bytes >= DISTINCTIVE_BYTES
    # Sorted by text and then by place, a row's likeliest copy is the next one.
    lat, lon = rows.degrees.T
    repeated = np.flatnonzero(is_repeated(texts.key))
    order = np.lexsort([column[repeated] for column in (rows[IDENTITY], texts.is_repost, lon, lat, texts.key)])
    equal = _neighbours(repeated[order])
    equal = equal[:, _agree(texts.key, equal)]
    has_words = texts.n_bytes[equal].all(axis=0)
    certain = is_long[equal].all(axis=0) | (texts.is_repost[equal].any(axis=0) & has_words)
    nearby = rows.apart_km(*equal) <= NEARBY_KM
    similar = _near_copies(rows, texts, spots, is_long)

    # Doubtful links are given up in two stages, so that a template does not hide the exact copies within it.
    most = MOST_LOOK_ALIKES * _usual_repeats(texts.key[is_long])
    _, spot_of, n_on_spot = np.unique(spots, return_inverse=True, return_counts=True)
    is_busy = n_on_spot[spot_of] > most
    doubtful = [equal[:, nearby & _agree(spots, equal)], np.hstack([equal[:, nearby], similar])]
    links = [equal[:, certain]]
    for pairs in doubtful:
        links.append(_without_crowds(pairs[:, ~_may_be_chance(rows, pairs, texts, is_busy)], texts, most))
    cluster = components(len(rows), np.hstack(links))
    duplicate = components(len(rows), equal[:, nearby & has_words & _agree(cluster, equal)])
    return Copies(cluster, duplicate, texts.is_repost)


def _read_texts(rows: Rows) -> _Texts:
    pieces = []
    for column in rows.read("text", np.arange(len(rows))):
        letters, is_repost = sketches.plain(column)
        pieces.append((hash_strings(letters), pc.binary_length(letters), is_repost, sketches.sketch(letters)))
    return _Texts(*map(np.concatenate, zip(*pieces, strict=True)))


def _near_copies(rows: Rows, texts: _Texts, spots: np.ndarray, is_long: np.ndarray) -> Pairs:
    """Sorted neighbourhoods: in an order by a few of their sketches' bins, similar texts tend to be adjacent."""
    found, on_shared_spot, long_rows = [], np.flatnonzero(is_repeated(spots)), np.flatnonzero(is_long)
    # Sort keys are put together from 16-bit pieces, the most significant last, as one key sorts faster than four.
    spot, tie = (hashes.view(np.uint16).reshape(len(rows), -1) for hashes in (spots, rows[IDENTITY].copy()))
    for band in np.split(texts.sketch[:, : N_ORDERS * BAND_BINS], N_ORDERS, axis=1):
        by_spot = np.column_stack([tie[:, 0], band[:, 0], spot[:, :2]])
        pairs = _similar_neighbours(on_shared_spot, by_spot, texts, SIMILAR_ON_SPOT)
        found.append(pairs[:, _agree(spots, pairs)])
        pairs = _similar_neighbours(long_rows, np.column_stack([tie[:, 0], band]), texts, SIMILAR_ELSEWHERE)
        # Articles on different places may follow one pattern. People's posts that do are taken from each other.
        posted = rows.has_users | texts.is_repost[pairs].any(axis=0)
        found.append(pairs[:, posted | (rows.apart_km(*pairs) <= NEARBY_KM)])
    return np.hstack(found)


def _similar_neighbours(among: np.ndarray, key_pieces: np.ndarray, texts: _Texts, least: float) -> Pairs:
    order = among[np.argsort(key_pieces.view("<u8").ravel()[among])]
    ordered = texts.sketch.take(order, axis=0)
    return _neighbours(order)[:, sketches.similarity(ordered[:-1], ordered[1:]) >= least]


def _may_be_chance(rows: Rows, pairs: Pairs, texts: _Texts, is_busy: np.ndarray) -> np.ndarray:
    """Two people's like short texts, unless they are on the very same point and few others are."""
    first, second = (rows.table["user"].take(side).fill_null("") for side in pairs)
    unremarkable = is_busy[pairs].all(axis=0) | (rows.apart_km(*pairs) > 0)
    short = texts.n_bytes[pairs].min(axis=0) < DISTINCTIVE_BYTES
    return as_mask(pc.not_equal(first, second)) & unremarkable & short & ~texts.is_repost[pairs].any(axis=0)


def _usual_repeats(long_keys: np.ndarray) -> int:
    counts = np.unique(long_keys, return_counts=True)[1]
    return int(np.median(counts)) if len(counts) >= FEWEST_LONG_TEXTS else 1


def _without_crowds(pairs: Pairs, texts: _Texts, most: int) -> Pairs:
    """The pairs that link no more than `most` rows together, not counting reposts."""
    labels = components(len(texts.key), pairs)
    sizes = np.bincount(labels, ~texts.is_repost)
    return pairs[:, (sizes[labels[pairs]] <= most).all(axis=0)]


def _neighbours(order: np.ndarray) -> Pairs:
    return np.stack([order[:-1], order[1:]])


def _agree(values: np.ndarray, pairs: Pairs) -> np.ndarray:
    first, second = pairs
    return values[first] == values[second]


def components(n_rows: int, pairs: Pairs) -> np.ndarray:
    """For each row, the lowest that it is linked to. Importing SciPy's would take longer than finding the copies.

    >>> components(5, np.array([[4, 3], [3, 1]])).tolist()
    [0, 1, 2, 1, 1]
    """
    labels = np.arange(n_rows)
    while not _agree(labels, pairs).all():
        roots = labels[pairs]
        np.minimum.at(labels, roots.max(axis=0), roots.min(axis=0))
        while not np.array_equal(labels, further := labels[labels]):
            labels = further
    return labels
