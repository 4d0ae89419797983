"""The tokeniser. It folds case and accents, and gives each character of an unspaced script a token of its own."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geovw.features.alphabet import (
    BLOCK_BITS,
    DIGIT,
    FLAG_HALF,
    FOLD_SHIFT,
    IGNORED,
    JOINER,
    LETTER,
    MARK,
    ROLE_MASK,
    SPACE,
    STOP,
    SYMBOL,
    UNSPACED_LETTER,
    UPPER,
    Alphabet,
)
from geovw.runtime.compiled import kernel, mix, subroutine

# A token's flags. AFTER_STOP: punctuation or a line break stands before it, so no bigram or name reaches across.
# PLAIN: three or more letters and nothing else, which is the paper's notion of a word.
# RARE: too few users wrote the word for its spelling to be learned. Only training sets it.
CAPITALISED, ALL_CAPITALS, AFTER_STOP, UNSPACED, HASHTAG, MENTION, PLAIN, RARE = (1 << bit for bit in range(8))
MAX_WORD_LETTERS = 64

# What can stand between two tokens. A token's `gap` has a bit for each that stands before it.
GAP_NAMES = ("space", "comma", "period", "dash", "apostrophe", "bracket", "break", "other")
GAP_SPACE, GAP_COMMA, GAP_PERIOD, GAP_DASH, GAP_APOSTROPHE, GAP_BRACKET, GAP_BREAK, GAP_OTHER = (
    1 << bit for bit in range(len(GAP_NAMES))
)
_GAP_CHARACTERS = {
    GAP_SPACE: " _&\t\u00a0\u2009\u200b\u202f\u3000",
    GAP_COMMA: ",،、，",
    GAP_PERIOD: ".",
    GAP_DASH: "-‐‑–—―",
    GAP_APOSTROPHE: "'’‘ʻʼ`",
    GAP_BRACKET: "()[]（）",
    GAP_BREAK: "\n\r!?…。！？؟।",
}
# By code point. The last entry stands for all later ones.
_GAP_OF = np.full(0x10000, GAP_OTHER, np.uint8)
for _bit, _characters in _GAP_CHARACTERS.items():
    _GAP_OF[list(map(ord, _characters))] = _bit

_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_LEAST_SLOTS, _GROWTH = 256, 4
_AT, _HASH, _COLON, _SLASH, _UNDERSCORE, _BLANK, _A, _Z = b"@#:/_ az"


class Tokens(NamedTuple):
    """Some documents' tokens. Field f of document d is tokens `start[d, f]` to `stop[d, f]`; field 0 is the text."""

    start: np.ndarray
    stop: np.ndarray
    blank: np.ndarray
    """Whether each document has nothing but white space."""
    word: np.ndarray
    """Each token's number among the distinct words, which the last three arrays describe."""
    flags: np.ndarray
    gap: np.ndarray
    word_hash: np.ndarray
    letter_start: np.ndarray
    letters: np.ndarray

    def take(self, documents: np.ndarray | slice) -> "Tokens":
        return self._replace(start=self.start[documents], stop=self.stop[documents], blank=self.blank[documents])

    def spell(self, word: int) -> str:
        letters = self.letters[self.letter_start[word] : self.letter_start[word + 1]]
        return unicodedata.normalize("NFC", "".join(map(chr, letters)))


def tokenise(columns: Sequence[Sequence[str | None]], alphabet: Alphabet) -> Tokens:
    """Tokenise documents given as one list of strings for the text and one for each field.

    >>> from geovw.features.alphabet import current_alphabet
    >>> tokens = tokenise([["Größe: SÃO Paulo 東京"]], current_alphabet())
    >>> [tokens.spell(word) for word in tokens.word]
    ['grosse', 'sao', 'paulo', '東', '京']
    """
    return Tokens(*_tokenise(*_encoded(columns), alphabet, np.empty((0, 2), np.int64)))


def tokenise_with_offsets(columns: Sequence[Sequence[str | None]], alphabet: Alphabet) -> tuple[Tokens, np.ndarray]:
    """The tokens, and `(tokens, 2)` of where each starts and ends in its own string, in code points.

    >>> from geovw.features.alphabet import current_alphabet
    >>> tokenise_with_offsets([["to", "é 🙂 São"]], current_alphabet())[1].tolist()
    [[0, 2], [0, 1], [2, 3], [4, 7]]
    """
    data, lengths = _encoded(columns)
    offsets = np.empty((len(data), 2), np.int64)
    tokens = Tokens(*_tokenise(data, lengths, alphabet, offsets))
    return tokens, offsets[: len(tokens.word)]


def _encoded(columns: Sequence[Sequence[str | None]]) -> tuple[np.ndarray, np.ndarray]:
    """All strings end to end in UTF-8, and `(fields, documents)` of their lengths. A lone surrogate becomes one "?"."""
    encoded = [text.encode("utf-8", "replace") if text else b"" for column in columns for text in column]
    lengths = np.array(list(map(len, encoded)), np.int64).reshape(len(columns), -1)
    return np.frombuffer(b"".join(encoded), np.uint8), lengths


@subroutine
def _character(data: np.ndarray, at: int) -> tuple[np.int64, int]:
    """The code point at a byte of valid UTF-8, and its length in bytes."""
    first = np.int64(data[at])
    if first < 0x80:
        return first, 1
    length = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    code = first & (0xFF >> (length + 1))
    for following in range(1, length):
        code = code << 6 | np.int64(data[at + following]) & 0x3F
    return code, length


@subroutine
def _slot_of(slots: np.ndarray, n_slots: int, word_hash: np.ndarray, wanted: np.uint64) -> np.int64:
    """Linear probing: the slot that holds the word with this hash, or the free one (-1) where it belongs."""
    slot = np.int64(wanted >> np.uint64(1)) & (n_slots - 1)
    while slots[slot] >= 0 and word_hash[slots[slot]] != wanted:
        slot = (slot + 1) & (n_slots - 1)
    return slot


@subroutine
def _rehash(slots: np.ndarray, n_slots: int, word_hash: np.ndarray, n_words: int) -> None:
    slots[:n_slots] = -1
    for word in range(n_words):
        slots[_slot_of(slots, n_slots, word_hash, word_hash[word])] = word


@kernel
def _tokenise(data: np.ndarray, lengths: np.ndarray, alphabet: Alphabet, offsets: np.ndarray) -> tuple:
    """The fields of `Tokens`. It also fills `offsets`, unless that is empty."""
    block, entries, fold_start, folds = alphabet
    n_fields, n_documents = lengths.shape
    start, stop = np.empty((n_documents, n_fields), np.int64), np.empty((n_documents, n_fields), np.int64)
    # Room for the worst case, of which the system only provides the pages that are touched.
    word, flags = np.empty(len(data), np.int32), np.empty(len(data), np.uint8)
    gap = np.empty(len(data), np.uint8)
    word_hash, letter_start = np.empty(len(data), np.uint64), np.empty(len(data) + 1, np.int64)
    letters = np.empty(6 * len(data) + 1, np.int32)
    letter_start[0], blank = 0, np.ones(n_documents, np.bool_)
    # The table of words grows in place, as an array that is replaced within a loop has its references counted there.
    slots, n_slots = np.empty(_LEAST_SLOTS + 2 * _GROWTH * len(data), np.int32), _LEAST_SLOTS
    slots[:n_slots] = -1
    n_tokens = n_words = at = 0
    for segment in range(n_fields * n_documents):
        field, document = divmod(segment, n_documents)
        end = at + lengths[field, document]
        start[document, field] = n_tokens
        pending, word_end, in_host = AFTER_STOP, -1, False
        # `at - origin` counts code points: the origin moves on by each character's bytes after its first.
        origin, between = at, GAP_BREAK
        while at < end:
            code, length = _character(data, at)
            kind = entries[block[code >> BLOCK_BITS] + (code & 127)] & ROLE_MASK
            if code > _BLANK and kind != SPACE and kind != IGNORED:
                blank[document] = False
            if kind < LETTER:
                origin += length - 1
                if kind <= STOP:
                    between |= _GAP_OF[min(code, len(_GAP_OF) - 1)]
                if kind == STOP:
                    pending = AFTER_STOP
                    if at != word_end and (code == _AT or code == _HASH):
                        pending |= MENTION if code == _AT else HASHTAG
                    elif code == _COLON and at + 2 < end and data[at + 1] == _SLASH and data[at + 2] == _SLASH:
                        in_host, length = True, 3
                elif kind == SPACE or (kind == JOINER and code != _UNDERSCORE):
                    pending &= AFTER_STOP
                if code == _SLASH and in_host:
                    # A link's host can tell a country. Its path is mostly random letters.
                    while at + length < end and _BLANK < data[at + length] < 0x80:
                        length += 1
                in_host = in_host and code > _BLANK
                at += length
                continue

            first = written = letter_start[n_words]
            n_bases = n_capitals = n_digits = 0
            state, first_character = _FNV_START, at - origin
            while at < end:
                code, length = _character(data, at)
                entry = entries[block[code >> BLOCK_BITS] + (code & 127)]
                role = entry & ROLE_MASK
                if role == LETTER or role == DIGIT or (code == _UNDERSCORE and pending & (MENTION | HASHTAG)):
                    if kind > DIGIT:
                        break
                    n_digits += role != LETTER
                elif role == IGNORED:
                    at, origin = at + length, origin + length - 1
                    continue
                elif role != MARK and n_bases and not (role == FLAG_HALF and kind == FLAG_HALF and n_bases == 1):
                    break
                if entry & UPPER:
                    n_capitals += 1
                    pending |= CAPITALISED if n_bases == 0 else 0
                n_bases += 1
                at, origin = at + length, origin + length - 1
                if written - first < MAX_WORD_LETTERS:
                    fold = entry >> FOLD_SHIFT
                    if fold == 0:
                        letters[written] = code
                        written += 1
                    else:
                        for index in range(fold_start[fold], fold_start[fold + 1]):
                            letters[written] = folds[index]
                            written += 1
                # Most letters are a to z, which need none of the tables.
                while kind <= DIGIT and at < end and _A <= data[at] <= _Z and written - first < MAX_WORD_LETTERS:
                    letters[written] = data[at]
                    written, at, n_bases = written + 1, at + 1, n_bases + 1
            for index in range(first, written):
                state = (state ^ np.uint64(letters[index])) * _FNV_PRIME
            state = mix(state)

            slot = _slot_of(slots, n_slots, word_hash, state)
            word[n_tokens] = slots[slot]
            if slots[slot] < 0:
                word[n_tokens] = slots[slot] = n_words
                word_hash[n_words], letter_start[n_words + 1] = state, written
                n_words += 1
                if 2 * n_words > n_slots:
                    n_slots *= _GROWTH
                    _rehash(slots, n_slots, word_hash, n_words)
            if kind >= UNSPACED_LETTER:
                pending = pending & AFTER_STOP | (UNSPACED if kind < SYMBOL else 0)
            elif n_digits == 0 and written - first >= 3:
                pending |= PLAIN
            flags[n_tokens] = pending | (ALL_CAPITALS if n_capitals == n_bases > 1 else 0)
            gap[n_tokens], between = between, 0
            if len(offsets):
                offsets[n_tokens, 0], offsets[n_tokens, 1] = first_character, at - origin
            n_tokens += 1
            pending, word_end = 0, at if kind <= DIGIT else -1
        stop[document, field] = n_tokens
    return (
        start,
        stop,
        blank,
        word[:n_tokens].copy(),
        flags[:n_tokens].copy(),
        gap[:n_tokens].copy(),
        word_hash[:n_words].copy(),
        letter_start[: n_words + 1].copy(),
        letters[: letter_start[n_words]].copy(),
    )
