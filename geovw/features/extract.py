"""From tokens to each document's distinct hashed features, with their counts.

A feature's key is a 56-bit hash above one byte that holds its kind and its field, so every field is a namespace.
"""

from typing import NamedTuple

import numpy as np

from geovw.features.keys import Keys, find
from geovw.features.tokens import AFTER_STOP, HASHTAG, MENTION, PLAIN, RARE, UNSPACED, Tokens
from geovw.runtime.compiled import chain, kernel, mix, subroutine, table_size

# OTHER_WORD is a number, a symbol or a very short word. PAIR is two adjacent characters of an unspaced script.
WORD, OTHER_WORD, TAG, USER, PAIR, BIGRAM, CHARACTER_GRAM = range(7)
FIELD_BITS = 5
MAX_FIELDS = 1 << FIELD_BITS

_WORD_EDGE = np.uint64(ord(" "))
_LABEL_BITS, _CODE_POINT_BITS = np.uint64(8), np.uint64(21)


class Recipe(NamedTuple):
    """Which features to make. The arrays have one flag a field."""

    bigrams: np.ndarray
    character_grams: np.ndarray
    words: bool
    """Whether the text's own words count, as against its mentions and the other fields."""
    mentions: bool


class Hashed(NamedTuple):
    """Document d has features `start[d]` to `start[d + 1]`."""

    start: np.ndarray
    key: np.ndarray
    times: np.ndarray


def kinds_of(keys: np.ndarray) -> np.ndarray:
    return keys.astype(np.uint8) >> FIELD_BITS


def extract(tokens: Tokens, recipe: Recipe) -> Hashed:
    return Hashed(*_extract(tokens, recipe))


@kernel
def feature_key(content: np.uint64, kind: int, field: int) -> np.uint64:
    label = np.uint64(kind << FIELD_BITS | field)
    return mix(content + label) >> _LABEL_BITS << _LABEL_BITS | label


@subroutine
def find_slot(slots: np.ndarray, keys: np.ndarray, key: np.uint64) -> np.int64:
    """Linear probing: the slot that holds the index of `key` in `keys`, or the free one (-1) where it belongs."""
    slot = np.int64(key >> _LABEL_BITS) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def word_kind(flags: np.uint8) -> int:
    return USER if flags & MENTION else WORD if flags & PLAIN else OTHER_WORD


def mask_rare_words(tokens: Tokens, shared: Keys) -> Tokens:
    """Tokens in which only the `shared` words yield character n-grams.

    Each n-gram of one user's own word may be common, yet together they would spell it, and lead to that user.
    """
    return tokens._replace(flags=_flags_with_rare(tokens, shared))


@kernel
def _flags_with_rare(tokens: Tokens, shared: Keys) -> np.ndarray:
    flags = tokens.flags.copy()
    for document in range(len(tokens.start)):
        for field in range(tokens.start.shape[1]):
            for token in range(tokens.start[document, field], tokens.stop[document, field]):
                if find(shared, feature_key(tokens.word_hash[tokens.word[token]], word_kind(flags[token]), field)) < 0:
                    flags[token] |= RARE
    return flags


@kernel
def word_keys(tokens: Tokens) -> np.ndarray:
    """The key that each token has as a word of the text."""
    keys = np.empty(len(tokens.word), np.uint64)
    for token in range(len(keys)):
        kind = WORD if tokens.flags[token] & PLAIN else OTHER_WORD
        keys[token] = feature_key(tokens.word_hash[tokens.word[token]], kind, 0)
    return keys


@subroutine
def _occurrences(tokens: Tokens, recipe: Recipe, document: int, out: np.ndarray) -> int:
    """Write the key of every occurrence of a feature in one document to `out`, and return how many there are."""
    start, stop, word, flags = tokens.start, tokens.stop, tokens.word, tokens.flags
    word_hash, letter_start, letters = tokens.word_hash, tokens.letter_start, tokens.letters
    n = 0
    for field in range(start.shape[1]):
        previous, previous_flags = np.uint64(0), np.int64(MENTION)
        bigrams, character_grams = recipe.bigrams[field], recipe.character_grams[field]
        for token in range(start[document, field], stop[document, field]):
            flag, content = np.int64(flags[token]), word_hash[word[token]]
            if not (recipe.mentions if flag & MENTION else recipe.words or field > 0):
                continue
            out[n] = feature_key(content, word_kind(flags[token]), field)
            n += 1
            paired = flag & previous_flags & UNSPACED
            if flag & HASHTAG:
                out[n] = feature_key(content, TAG, field)
                n += 1
            elif (paired or bigrams) and not (flag & AFTER_STOP or previous_flags & MENTION):
                out[n] = feature_key(chain(previous, content), PAIR if paired else BIGRAM, field)
                n += 1
            previous, previous_flags = content, flag
            if character_grams and flag & (PLAIN | HASHTAG | MENTION) and not flag & RARE:
                # Three and four characters at a time, with a blank at each end of the word.
                first, last = letter_start[word[token]], letter_start[word[token] + 1]
                back3, back2, back1 = np.uint64(0), _WORD_EDGE, np.uint64(letters[first])
                for index in range(first + 1, last + 1):
                    letter = np.uint64(letters[index]) if index < last else _WORD_EDGE
                    three = (back2 << _CODE_POINT_BITS | back1) << _CODE_POINT_BITS | letter
                    out[n] = feature_key(three << np.uint64(1), CHARACTER_GRAM, field)
                    n += 1
                    if back3:
                        out[n] = feature_key(chain(three, back3), CHARACTER_GRAM, field)
                        n += 1
                    back3, back2, back1 = back2, back1, letter
    return n


@kernel
def _extract(tokens: Tokens, recipe: Recipe) -> tuple:
    n_documents, n_fields = tokens.start.shape
    total = longest = 0
    for document in range(n_documents):
        most = 0
        for field in range(n_fields):
            first, last = tokens.start[document, field], tokens.stop[document, field]
            most += 2 * (last - first)
            if recipe.character_grams[field]:
                for word in tokens.word[first:last]:
                    most += 2 * (tokens.letter_start[word + 1] - tokens.letter_start[word])
        total, longest = total + most, max(longest, most)
    start, key, times = np.zeros(n_documents + 1, np.int64), np.empty(total, np.uint64), np.empty(total, np.float32)
    found, room = np.empty(longest, np.uint64), np.empty(table_size(longest), np.int64)
    n = 0
    for document in range(n_documents):
        n_found = _occurrences(tokens, recipe, document, found)
        slots = room[: table_size(n_found)]
        slots[:] = -1
        for index in range(n_found):
            slot = find_slot(slots, key, found[index])
            if slots[slot] < 0:
                slots[slot], key[n], times[n] = n, found[index], 1
                n += 1
            else:
                times[slots[slot]] += 1
        start[document + 1] = n
    return start, key[:n], times[:n]
