"""A hash for each document that depends neither on the order of the rows nor on how their file was saved.

Splits, samples and ties all go by it, so a file with curly quotes, decomposed accents or ids that a spreadsheet made
`101.0` gives the clean file's model.
"""

from collections.abc import Callable

import numpy as np

from geovw.corpus.hashing import combine, hash_strings, is_repeated, occurrence
from geovw.corpus.rows import Rows
from geovw.corpus.sketches import text_keys
from geovw.corpus.values import Column


def identities(rows: Rows) -> np.ndarray:
    """From each row's point; where that is shared, from its letters too; and where those are, from its rank."""
    keys = combine(np.zeros(len(rows), np.uint64), *rows.degrees.T)
    if len(tied := np.flatnonzero(is_repeated(keys))):
        keys[tied] = combine(keys[tied], _hash_texts(rows, tied, text_keys))
    if len(tied := np.flatnonzero(is_repeated(keys))):
        # Only which of these copies gets which rank depends on their exact spelling.
        spelling = combine(_hash_texts(rows, tied, hash_strings), hash_strings(rows.table["id"].take(tied)))
        tied = tied[np.argsort(spelling, kind="stable")]
        keys[tied] = combine(keys[tied], occurrence(keys[tied]))
    return keys


def _hash_texts(rows: Rows, ascending_rows: np.ndarray, hashes: Callable[[Column], np.ndarray]) -> np.ndarray:
    return np.concatenate([*map(hashes, rows.read("text", ascending_rows))])
