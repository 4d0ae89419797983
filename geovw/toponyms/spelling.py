"""Hashes of spellings, and tables that are looked up by them.

A spelling is a run of folded letters without the spaces, so "La Grange", "LaGrange" and "#lagrange" are one. Its hash
is the polynomial sum(letter[i] * BASE ** (n - 1 - i)) modulo 2 ** 64. That of words joined, or of a word with a letter
changed, then follows from the hashes of the parts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geovw.features.alphabet import Alphabet
from geovw.features.tokens import Tokens, tokenise
from geovw.runtime.compiled import inner, kernel, mix

BASE = np.uint64(0x9E3779B97F4A7C15)
_ROWS_A_BUCKET = 16


class Rows(NamedTuple):
    """Finds the run of a table's rows that have a spelling."""

    fingerprint: np.ndarray
    """The low 32 bits of each row's key."""
    directory: np.ndarray
    """The rows whose keys' top bits are b start at `directory[b]`."""
    shift: int


class Spelled(NamedTuple):
    """The keys of some strings."""

    key: np.ndarray
    spacing: np.ndarray
    """See `spacing_of`. It is 0 for a string without a token."""
    beginnings: np.ndarray
    """The keys of all the strings' first words, first two words and so on, short of the whole."""


def spell(strings: Sequence[str], alphabet: Alphabet) -> Spelled:
    return Spelled(*_keys(tokenise([strings], alphabet)))


def index_rows(ascending_keys: np.ndarray) -> Rows:
    bits = max(1, (len(ascending_keys) // _ROWS_A_BUCKET).bit_length())
    bucket = (ascending_keys >> np.uint64(64 - bits)).astype(np.int64)
    directory = np.append(0, np.cumsum(np.bincount(bucket, minlength=1 << bits)))
    return Rows(ascending_keys.astype(np.uint32), directory.astype(np.int32), 64 - bits)


@inner
def find_rows(rows: Rows, key: np.uint64) -> tuple[int, int]:
    """The first row with a key and the row after its last, which are equal if there is none."""
    bucket, wanted = np.int64(key >> np.uint64(rows.shift)), np.uint32(key)
    first, end = np.int64(rows.directory[bucket]), np.int64(rows.directory[bucket + 1])
    while first < end and rows.fingerprint[first] != wanted:
        first += 1
    stop = first
    while stop < end and rows.fingerprint[stop] == wanted:
        stop += 1
    return int(first), int(stop)


@inner
def hash_letters(letters: np.ndarray, first: int, stop: int) -> tuple[np.uint64, np.uint64]:
    """The hash of `letters[first:stop]`, and BASE to the power of their number. A key is a hash after `mix`."""
    spelling, power = np.uint64(0), np.uint64(1)
    for index in range(first, stop):
        spelling, power = spelling * BASE + np.uint64(letters[index]), power * BASE
    return spelling, power


@inner
def spacing_of(tokens: Tokens, first: int, stop: int) -> int:
    """One of eight bits, for where some tokens' first space is. It tells "to Kyoto" from "Tokyo-to"."""
    word = tokens.word[first]
    return 1 if stop == first + 1 else 2 << (tokens.letter_start[word + 1] - tokens.letter_start[word]) % 7


@kernel
def _keys(tokens: Tokens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    spacing = np.zeros(len(tokens.start), np.uint8)
    keys, beginnings, n = np.empty(len(tokens.start), np.uint64), np.empty(len(tokens.word), np.uint64), 0
    for string in range(len(keys)):
        spelling = np.uint64(0)
        for token in range(tokens.start[string, 0], tokens.stop[string, 0]):
            if token > tokens.start[string, 0]:
                beginnings[n] = mix(spelling)
                n += 1
            word = tokens.word[token]
            own, power = hash_letters(tokens.letters, tokens.letter_start[word], tokens.letter_start[word + 1])
            spelling = spelling * power + own
        keys[string] = mix(spelling)
        if tokens.start[string, 0] < tokens.stop[string, 0]:
            spacing[string] = spacing_of(tokens, tokens.start[string, 0], tokens.stop[string, 0])
    return keys, spacing, beginnings[:n]
