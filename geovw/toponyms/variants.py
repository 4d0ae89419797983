"""Finding the name in a word that is not quite one: misspelled, inflected, or part of a hashtag."""

import numpy as np

from geovw.runtime.compiled import Record, inner, mix
from geovw.toponyms.index import SPELLED_OUT, Index, find_entries
from geovw.toponyms.spelling import BASE, hash_letters

# How the text's spelling differs from the gazetteer's.
LIKENESSES = ("exact", "respaced", "misspelled", "inflected", "part")
EXACT, RESPACED, MISSPELLED, INFLECTED, PART = range(len(LIKENESSES))
N_LIKENESSES = len(LIKENESSES)

LEAST_LETTERS, _MOST_LETTERS = 4, 24
# Letters that grammar adds. A Korean syllable is two or three, and an Arabic preposition is written in front.
_CASED_ENDING, _CASELESS_ENDING, _CASELESS_PREFIX = 3, 5, 2
# The small letters of Latin, Greek and Cyrillic each lie mostly within a run of this many code points.
_ALPHABET_SIZE, _CYRILLIC_A = 32, ord("а")
# Among variants the most populous place wins, but each letter dropped counts as this much less log population.
_LETTER_COST = 1.5

# Room for every variant of the longest word.
MAX_VARIANTS = 2 * (_ALPHABET_SIZE + 1) * (_MOST_LETTERS + 1)
VARIANT = np.dtype([("spelling", np.uint64), ("n_changed", np.int64)])


@inner
def choose_variant(match: Record, index: Index, variants: np.ndarray, n: int) -> bool:
    """Give a match the name of the most populous place among some variants, and return whether there is one."""
    best = -np.inf
    for number in range(n):
        variant = variants[number]
        first, stop = find_entries(index, mix(variant.spelling))
        if first < stop and index.entries[first].forms & SPELLED_OUT:
            worth = index.places[index.entries[first].place].log_population - _LETTER_COST * variant.n_changed
            if worth > best:
                best, match.first_entry, match.stop_entry = worth, first, stop
                match.spelling, match.n_changed = variant.spelling, variant.n_changed
    return best > -np.inf


@inner
def list_variants(
    variants: np.ndarray, likeness: int, letters: np.ndarray, first: int, stop: int, has_case: bool
) -> int:
    """List the spellings that `letters[first:stop]` may stand for, and return how many there are.

    `MISSPELLED`: with one letter more, less, changed or swapped, past the first.
    `INFLECTED`: without an ending or a prefix, or with another last letter, as in "Helsingborgs", "Москве", "서울에서".
    `PART`: a beginning or an end, as in "#KeralaFloods", "#PrayForParis".
    """
    if not LEAST_LETTERS < stop - first <= _MOST_LETTERS:
        return 0
    origin = 0 if letters[first] < _CYRILLIC_A - 4 * _ALPHABET_SIZE else _CYRILLIC_A
    lowest = letters[first] - (letters[first] - origin) % _ALPHABET_SIZE
    longest_ending = _MOST_LETTERS if likeness == PART else _CASED_ENDING if has_case else _CASELESS_ENDING
    longest_prefix = _MOST_LETTERS if likeness == PART else 0 if has_case else _CASELESS_PREFIX
    n = 0
    # Each variant keeps the letters before `cut` and from `resume` on, perhaps with a new one between them.
    for cut in range(first, stop + 1):
        head = hash_letters(letters, first, cut)[0]
        for resume in range(cut, stop + 1):
            n_dropped = resume - cut
            if likeness == MISSPELLED:
                is_tried = cut > first and n_dropped <= 1
            else:
                is_affix = (resume == stop and n_dropped <= longest_ending) or (
                    cut == first and n_dropped <= longest_prefix
                )
                is_tried = is_affix and n_dropped > 0 and stop - first - n_dropped >= LEAST_LETTERS
            if not is_tried:
                continue
            tail, power = hash_letters(letters, resume, stop)
            if n_dropped:
                variants[n].spelling, variants[n].n_changed = head * power + tail, n_dropped
                n += 1
            for letter in range(lowest, lowest + _ALPHABET_SIZE * (has_case and likeness != PART)):
                variants[n].spelling = (head * BASE + np.uint64(letter)) * power + tail
                variants[n].n_changed = max(n_dropped, 1)
                n += 1
        if likeness == MISSPELLED and first < cut < stop - 1:
            tail, power = hash_letters(letters, cut + 2, stop)
            swapped = (head * BASE + np.uint64(letters[cut + 1])) * BASE + np.uint64(letters[cut])
            variants[n].spelling, variants[n].n_changed = swapped * power + tail, 1
            n += 1
    return n
