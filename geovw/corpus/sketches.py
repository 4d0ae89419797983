"""Texts reduced to what a copy keeps: exact keys, and MinHash sketches by which similar texts are found."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.checks import as_mask
from geovw.corpus.hashing import hash_strings
from geovw.corpus.values import Column

SHINGLE_CHARACTERS = 4
# Texts longer than this share many shingles by chance.
SKETCHED_CHARACTERS = 1000
# Five bits of a shingle's hash choose its bin, and the next fifteen are its value.
BIN_BITS, VALUE_BITS = 5, 15
EMPTY_BIN = 1 << VALUE_BITS
# The first letters of a text, which its copies share. They are sought this far into it, past prefixes and links.
OPENING_BYTES, OPENING_SOUGHT_CHARACTERS = 32, 200

_REPOST = r"^[\s\"']*(?:(?i:rt|mt)[\s:]*@[^\s:：]+[\s:：]*)+"
_LINK = r"(?i:https?)://\S*"
_WIDE_PUNCTUATION = r"[\x{80}-\x{bf}\x{2000}-\x{206f}\x{3000}-\x{303f}\x{fe0f}\x{feff}]"
# Combining marks and Korean jamo, which a Mac may save in place of whole letters.
_DECOMPOSED = r"[\pM\x{1100}-\x{11ff}]"
_ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_ASCII_LOWER = bytes(range(256)).lower()
# No UTF-8 holds this byte.
_TEXT_END = b"\xff"
# 2**32 over the golden ratio, by which Fibonacci hashing spreads a number's low bits over its high ones.
_SPREAD = np.uint32(0x9E3779B1)


class Plain(NamedTuple):
    """Texts without a repost's prefix, links, letter case, spaces and punctuation."""

    letters: pa.Array
    is_repost: np.ndarray


def plain(texts: Column) -> Plain:
    """
    >>> plain(pa.array(["RT @ann: SÃO  Paulo… https://t.co/x", "São Paulo"])).letters.to_pylist()
    ['sãopaulo', 'sãopaulo']
    """
    texts = texts.fill_null("").cast(pa.large_string())
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    is_repost = _matches(texts, _REPOST, b"@")
    # Replacing is slow, so each step takes only the texts that need it.
    for pattern, needed in ((_REPOST, is_repost), (_LINK, _matches(texts, _LINK, b"://"))):
        if needed.any():
            texts = pc.replace_with_mask(texts, needed, pc.replace_substring_regex(texts.filter(needed), pattern, ""))
    wide = pc.invert(pc.string_is_ascii(texts))
    folded = pc.replace_substring_regex(pc.utf8_lower(_composed(texts.filter(wide))), _WIDE_PUNCTUATION, "")
    texts = pc.replace_with_mask(texts, wide, folded)
    return Plain(_alphanumeric(texts), is_repost)


def _composed(texts: pa.Array) -> pa.Array:
    """Unicode's NFC. Few texts need it, and Python's is quicker than Arrow's."""
    needed = pc.match_substring_regex(texts, _DECOMPOSED)
    composed = [unicodedata.normalize("NFC", text) for text in texts.filter(needed).to_pylist()]
    return pc.replace_with_mask(texts, needed, pa.array(composed, texts.type))


def _matches(texts: pa.Array, pattern: str, sign: bytes) -> np.ndarray:
    """Which texts match. All matches hold `sign`, and most corpora lack it altogether."""
    *_, data = texts.buffers()
    if data is None or sign not in data.to_pybytes():
        return np.zeros(len(texts), bool)
    return as_mask(pc.match_substring_regex(texts, pattern))


def _alphanumeric(texts: pa.Array) -> pa.Array:
    """ASCII letters in lower case, and no other ASCII but digits. All texts are translated as one."""
    end, nothing = pa.scalar(_TEXT_END, pa.large_binary()), pa.scalar(b"", pa.large_binary())
    *_, joined = pc.binary_join_element_wise(texts.view(pa.large_binary()), nothing, end).buffers()
    kept = bytes(joined or b"").translate(_ASCII_LOWER, _ASCII_PUNCTUATION)
    ends = np.flatnonzero(np.frombuffer(kept, np.uint8) == ord(_TEXT_END))[: len(texts)]
    offsets = np.append(0, ends - np.arange(len(ends)))
    return pa.LargeStringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(kept.replace(_TEXT_END, b""))
    )


def text_keys(texts: Column) -> np.ndarray:
    """Equal for texts that differ only in a repost's prefix, links, case, spacing, punctuation and Unicode form."""
    return hash_strings(plain(texts).letters)


def opening_keys(texts: Column) -> np.ndarray:
    """Equal for texts that begin alike. The cost does not depend on their length."""
    if pc.max(pc.binary_length(texts)).as_py() > OPENING_SOUGHT_CHARACTERS:
        texts = pc.utf8_slice_codeunits(texts, 0, OPENING_SOUGHT_CHARACTERS)
    letters = plain(texts).letters
    return hash_strings(pc.binary_slice(letters.view(pa.large_binary()), 0, OPENING_BYTES))


def shingles(letters: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """For each run of `SHINGLE_CHARACTERS` in the texts: its text's number, and its 32-bit hash.

    Runs of characters need no notion of a word, so they serve in every script.
    """
    # A blank after each text lets runs reach past its end, so that even one of three letters has a shingle.
    texts = [text[:SKETCHED_CHARACTERS] for text in letters.to_pylist()]
    codes = np.frombuffer((" ".join(texts) + " " * SHINGLE_CHARACTERS).encode("utf-32-le"), np.uint32)
    n_runs = len(codes) - SHINGLE_CHARACTERS + 1
    hashes, within_text = np.zeros(n_runs, np.uint32), np.ones(n_runs, bool)
    for position in range(SHINGLE_CHARACTERS):
        hashes += codes[position : position + n_runs]
        hashes *= _SPREAD
        if position < SHINGLE_CHARACTERS - 1:
            within_text &= codes[position : position + n_runs] != ord(" ")
    per_text = np.maximum(np.fromiter(map(len, texts), np.int64, len(texts)) - (SHINGLE_CHARACTERS - 2), 0)
    return np.repeat(np.arange(len(texts), dtype=np.uint32), per_text), hashes[within_text]


def sketch(letters: pa.Array) -> np.ndarray:
    """One-permutation MinHash: `(texts, bins)`, the least value among a text's shingles in each bin."""
    owners, hashes = shingles(letters)
    hashes >>= 32 - BIN_BITS - VALUE_BITS
    least = np.full(len(letters) << BIN_BITS, EMPTY_BIN, np.uint16)
    np.minimum.at(least, owners << BIN_BITS | hashes >> VALUE_BITS, (hashes & (EMPTY_BIN - 1)).astype(np.uint16))
    return least.reshape(-1, 1 << BIN_BITS)


def similarity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of sketches: the bins that agree, over the mean number of bins that are filled.

    This estimates Dice's coefficient of the shingles of short texts, and Jaccard's of long ones.
    """
    filled = first != EMPTY_BIN
    n_filled = _count_bins(filled) + _count_bins(second != EMPTY_BIN)
    return 2 * _count_bins(filled & (first == second)) / np.maximum(n_filled, 1)


def _count_bins(mask: np.ndarray) -> np.ndarray:
    """`mask.sum(axis=1)`, several times as fast."""
    return np.bitwise_count(np.packbits(mask).view(np.uint32))
