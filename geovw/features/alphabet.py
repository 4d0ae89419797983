"""What each Unicode character is to the tokeniser, and what it folds to.

Every model carries its own copy of this table, so a later Python with a later Unicode does not change its answers.
"""

import unicodedata
from typing import NamedTuple

import numpy as np

from geovw.runtime.store import cached

VERSION = 1

SPACE, JOINER, STOP, IGNORED, MARK, LETTER, DIGIT, UNSPACED_LETTER, SYMBOL, FLAG_HALF = range(10)
ROLE_MASK, UPPER, FOLD_SHIFT = 15, 16, 5
BLOCK_BITS = 7

# Thai and Lao, Myanmar, Khmer, Han and kana: their words are not set off by spaces.
_UNSPACED = [
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x30FF), (0x31F0, 0x31FF),
    (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0xFF66, 0xFF9F), (0x20000, 0x3FFFF),
]  # fmt: skip
# Marks that writers leave out at will: accents, Hebrew and Arabic vowel points, the tatweel, variation selectors and
# skin tones. The marks of Indic and South-East Asian scripts are part of the spelling, and stay.
_OPTIONAL = [
    (0x0300, 0x036F), (0x0591, 0x05BD), (0x05BF, 0x05C2), (0x05C4, 0x05C7), (0x0640, 0x0640), (0x064B, 0x065F),
    (0x0670, 0x0670), (0x1AB0, 0x1AFF), (0x1DC0, 0x1DFF), (0x20D0, 0x20FF), (0xFE00, 0xFE0F), (0x1F3FB, 0x1F3FF),
    (0xE0100, 0xE01EF),
]  # fmt: skip
# Letters that Unicode does not decompose, although people type them without their stroke or ligature.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th"})
_WITHIN_NAMES = "-‐‑–'’‘ʻʼ`._/"


class Alphabet(NamedTuple):
    """`entries[block[c >> 7] + (c & 127)]` packs character c's role, whether it is a capital, and its fold's number."""

    block: np.ndarray
    entries: np.ndarray
    fold_start: np.ndarray
    """Fold i is `folds[fold_start[i]:fold_start[i + 1]]`. Fold 0 means that the character stays as it is."""
    folds: np.ndarray


def current_alphabet() -> Alphabet:
    return cached(f"alphabet-{VERSION}-{unicodedata.unidata_version}", Alphabet, _build)


def _within(code: int, ranges: list[tuple[int, int]]) -> bool:
    return any(first <= code <= last for first, last in ranges)


def _role(character: str) -> int:
    code, category = ord(character), unicodedata.category(character)
    if character in _WITHIN_NAMES:
        return JOINER
    if category == "Zs" or character == "\u200b":
        return SPACE
    if category == "Cf" or _within(code, _OPTIONAL):
        return IGNORED
    if category[0] == "M" or character in "\uff9e\uff9f":
        return MARK
    if category == "Nd":
        return DIGIT
    if category[0] == "L" or category == "Nl":
        return UNSPACED_LETTER if _within(code, _UNSPACED) else LETTER
    if 0x1F1E6 <= code <= 0x1F1FF:
        return FLAG_HALF
    return SYMBOL if category in ("So", "Sc") else STOP


def _fold(character: str, role: int) -> str:
    if role == DIGIT:
        return str(unicodedata.digit(character))
    if role not in (LETTER, UNSPACED_LETTER, MARK):
        return character
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()).translate(_PLAIN)
    if plain == character:
        return character
    return "".join(c for c in plain if unicodedata.category(c)[0] in "LMN" and not _within(ord(c), _OPTIONAL))


def _build() -> Alphabet:
    entries = np.full(0x110000, STOP, np.int32)
    folds = [""]
    for code in range(len(entries)):
        character = chr(code)
        if unicodedata.category(character) in ("Cn", "Co", "Cs"):
            continue
        role = _role(character)
        folded = _fold(character, role)
        entries[code] = (role if folded else IGNORED) | UPPER * (character.isupper() or character.istitle())
        if folded and folded != character:
            entries[code] |= len(folds) << FOLD_SHIFT
            folds.append(folded)
    blocks, block = np.unique(entries.reshape(-1, 1 << BLOCK_BITS), axis=0, return_inverse=True)
    return Alphabet(
        block=(block.ravel() << BLOCK_BITS).astype(np.int32),
        entries=blocks.ravel(),
        fold_start=np.cumsum([0, *map(len, folds)], dtype=np.int32),
        folds=np.array([ord(c) for folded in folds for c in folded], np.int32),
    )
