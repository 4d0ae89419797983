"""Texts to tag, and the caller's spans in them, as batches of a bounded size. A book is cut where no name can be."""

import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from geovw.errors import GeovwError

Span = Sequence[int]
"""The start and end of a name, in code points."""

PIECE_CHARACTERS, _BATCH_CHARACTERS, _BATCH_TEXTS = 100_000, 200_000, 2048
# No name reaches across these. A short word's period may be that of "St. Louis".
_BETWEEN_NAMES = re.compile(r"(?<=[\n!?;,。，])|(?<=[a-z]{5}\. )")


class Batch(NamedTuple):
    texts: list[str]
    row: np.ndarray
    origin: np.ndarray
    """Where each text begins in that of its row."""
    spans: np.ndarray | None
    """`(spans, 3)`: the number of one of `texts`, and a start and an end in it."""
    span_number: np.ndarray
    """Each span's place among all that the caller gave."""


def checked_spans(spans: Iterable[Iterable[Span]], texts: Sequence[str | None]) -> np.ndarray:
    """`(spans, 3)` of row, start and end."""
    of_rows, checked = list(spans), []
    if len(of_rows) != len(texts):
        raise GeovwError(f"spans needs a list for each of the {len(texts):,} texts, and has {len(of_rows):,}.")
    for row, (of_row, text) in enumerate(zip(of_rows, texts, strict=True)):
        try:
            pairs = [(operator.index(start), operator.index(end)) for start, end in of_row]
        except (TypeError, ValueError):
            raise GeovwError(f"spans, row {row}: expected a list of (start, end) in whole numbers.") from None
        for start, end in pairs:
            if start >= end:
                raise GeovwError(f"spans, row {row}: ({start}, {end}) is reversed or empty.")
            if start < 0 or end > len(text or ""):
                raise GeovwError(
                    f"spans, row {row}: ({start}, {end}) is outside the text's {len(text or '')} characters."
                )
            checked.append((row, start, end))
    return np.array(checked, np.int64).reshape(-1, 3)


def batches_of_pieces(texts: Sequence[str | None], spans: np.ndarray | None) -> list[Batch]:
    """Never none, so that no texts give a table of the right shape."""
    span_row, start, end = (np.zeros((0, 3), np.int64) if spans is None else spans).T
    pieces, row, origin = list[str](), list[int](), list[int]()
    for number, text in enumerate(text or "" for text in texts):
        cuts = [0]
        if len(text) > PIECE_CHARACTERS:
            own = slice(*span_row.searchsorted([number, number + 1]))
            cuts += _cuts(text, start[own], end[own])
        for first, stop in pairwise([*cuts, len(text)]):
            pieces.append(text[first:stop])
            row.append(number)
            origin.append(first)
    rows, origins = np.array(row, np.int64), np.array(origin, np.int64)
    # Pieces and spans are ordered by row and then by position, which one number can stand for.
    row_size = max(origins.max(initial=0), start.max(initial=0)) + 1
    piece = (rows * row_size + origins).searchsorted(span_row * row_size + start, side="right") - 1
    order = np.argsort(piece, kind="stable")
    located = np.column_stack([piece, start - origins[piece], end - origins[piece]])[order]
    batches = []
    for first, stop in pairwise([*_batch_starts(pieces), len(pieces)]):
        own = slice(*located[:, 0].searchsorted([first, stop]))
        own_spans = None if spans is None else located[own] - [first, 0, 0]
        batches.append(Batch(pieces[first:stop], rows[first:stop], origins[first:stop], own_spans, order[own]))
    return batches


def _cuts(text: str, start: np.ndarray, end: np.ndarray) -> Iterator[int]:
    order = np.argsort(start)
    start, reach, at = start[order], np.append(0, np.maximum.accumulate(end[order])), PIECE_CHARACTERS
    while (found := _BETWEEN_NAMES.search(text, at)) and found.end() < len(text):
        cut = found.end()
        at = int(reach[start.searchsorted(cut)])
        if at <= cut:
            yield cut
            at = cut + PIECE_CHARACTERS


def _batch_starts(pieces: list[str]) -> Iterator[int]:
    yield 0
    first = n_characters = 0
    for number, piece in enumerate(pieces):
        if n_characters >= _BATCH_CHARACTERS or number - first >= _BATCH_TEXTS:
            yield number
            first, n_characters = number, 0
        n_characters += len(piece)
