"""Finding the name in a word that is not quite one: misspelled, inflected, or part of a hashtag."""

import numpy as np

from geovw.runtime.compiled import mix, subroutine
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

Choice = tuple[float, int, int]
"""The best variant so far: its worth, and the run of its entries."""
NO_CHOICE = (-np.inf, 0, 0)


@subroutine
def _better(index: Index, spelling: np.uint64, n_dropped: int, choice: Choice) -> Choice:
    first, stop = find_entries(index, mix(spelling))
    if first == stop or not index.entries[first].forms & SPELLED_OUT:
        return choice
    worth = index.places[index.entries[first].place].log_population - _LETTER_COST * n_dropped
    return (worth, first, stop) if worth > choice[0] else choice


@subroutine
def _with_any_letter(index: Index, letters: np.ndarray, cuts: tuple[int, int, int, int], choice: Choice) -> Choice:
    """Try each letter of the alphabet in place of `letters[cut:resume]`, in the word from `first` to `stop`."""
    first, cut, resume, stop = cuts
    head, (tail, power) = hash_letters(letters, first, cut)[0], hash_letters(letters, resume, stop)
    origin = 0 if letters[first] < _CYRILLIC_A - 4 * _ALPHABET_SIZE else _CYRILLIC_A
    lowest = letters[first] - (letters[first] - origin) % _ALPHABET_SIZE
    for letter in range(lowest, lowest + _ALPHABET_SIZE):
        choice = _better(index, (head * BASE + np.uint64(letter)) * power + tail, max(resume - cut, 1), choice)
    return choice


@subroutine
def misspelled(index: Index, letters: np.ndarray, first: int, stop: int) -> Choice:
    """The name that is one letter more, less, changed or swapped away from `letters[first:stop]`, past the first."""
    choice, one = NO_CHOICE, np.int64(1)
    if not LEAST_LETTERS < stop - first <= _MOST_LETTERS:
        return choice
    for cut in range(first + 1, stop):
        head, (tail, power) = hash_letters(letters, first, cut)[0], hash_letters(letters, cut + 1, stop)
        choice = _better(index, head * power + tail, one, choice)
        if cut + 1 < stop:
            tail, power = hash_letters(letters, cut + 2, stop)
            swapped = (head * BASE + np.uint64(letters[cut + 1])) * BASE + np.uint64(letters[cut])
            choice = _better(index, swapped * power + tail, one, choice)
        for resume in range(cut, cut + 2):
            choice = _with_any_letter(index, letters, (first, cut, resume, stop), choice)
    return _with_any_letter(index, letters, (first, stop, stop, stop), choice)


@subroutine
def inflected(index: Index, letters: np.ndarray, first: int, stop: int, has_case: bool) -> Choice:
    """The name that a word is without its ending, or with another last letter: "Helsingborgs", "Москве", "서울에서"."""
    choice = NO_CHOICE
    for cut in range(max(stop - (_CASED_ENDING if has_case else _CASELESS_ENDING), first + LEAST_LETTERS), stop):
        choice = _better(index, hash_letters(letters, first, cut)[0], stop - cut, choice)
        if has_case:
            choice = _with_any_letter(index, letters, (first, cut, stop, stop), choice)
    if not has_case:
        for resume in range(first + 1, min(first + _CASELESS_PREFIX, stop - LEAST_LETTERS) + 1):
            choice = _better(index, hash_letters(letters, resume, stop)[0], resume - first, choice)
    return choice


@subroutine
def part_of(index: Index, letters: np.ndarray, first: int, stop: int) -> Choice:
    """The name that a word begins or ends with: "#KeralaFloods", "#PrayForParis"."""
    choice = NO_CHOICE
    for length in range(LEAST_LETTERS, stop - first):
        for start in (first, stop - length):
            choice = _better(index, hash_letters(letters, start, start + length)[0], stop - first - length, choice)
    return choice
