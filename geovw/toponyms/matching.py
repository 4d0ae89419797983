"""Finding every run of tokens that is spelled like a name in the gazetteer. Matches may overlap."""

import numpy as np

from geovw.features.tokens import (
    ALL_CAPITALS,
    CAPITALISED,
    GAP_BRACKET,
    GAP_BREAK,
    GAP_COMMA,
    GAP_OTHER,
    HASHTAG,
    MENTION,
    UNSPACED,
    Tokens,
)
from geovw.runtime.compiled import kernel, mix, subroutine
from geovw.toponyms.cues import Cue
from geovw.toponyms.index import BEGINNING, SPELLED_OUT, Index, find_entries, is_written_in, may_be
from geovw.toponyms.lexicon import IN_ENGLISH
from geovw.toponyms.variants import (
    EXACT,
    INFLECTED,
    LEAST_LETTERS,
    MISSPELLED,
    NO_CHOICE,
    PART,
    RESPACED,
    inflected,
    misspelled,
    part_of,
)
from geovw.toponyms.words import cue_of, opens_sentence, zipf_of

MAX_NAME_TOKENS = 12
NOT_GIVEN = -1
_ENDS_A_NAME = GAP_COMMA | GAP_BRACKET | GAP_BREAK | GAP_OTHER
_ABBREVIATION_LETTERS, _MATCHES_A_TOKEN = 4, 3
# In a field this short, such as a profile's "portland or", capitals say little and every word is tried.
_SHORT_FIELD_TOKENS = 8
# Elsewhere a word in small letters is passed over if it is this frequent, with or without capitals around it; unless
# English often gives it a capital, or it names a place of half a million people.
_COMMON_ZIPF, _COMMON_ZIPF_WITHOUT_CAPITALS, _OFTEN_CAPITALISED, _LARGE_LOG_POPULATION = 3.3, 5.3, 0.4, 13.1
# A word this frequent in some language is no misspelling, and one this frequent in the text's is no inflected name.
_KNOWN_ZIPF, _UNINFLECTED_ZIPF = 3.0, 5.5

MATCH = np.dtype(
    [
        ("spelling", np.uint64),
        *((name, np.int64) for name in ("passage", "first", "stop", "first_entry", "stop_entry", "likeness", "given")),
    ]
)
"""Tokens and the entries that they spell. `given` numbers a span that the caller vouches for, or is `NOT_GIVEN`."""


@kernel
def find_matches(
    index: Index, facts: np.ndarray, tokens: Tokens, words: np.ndarray, passages: np.ndarray
) -> np.ndarray:
    """The `MATCH`es in the order of passages, first tokens and lengths."""
    n_tokens = 0
    for passage in passages:
        n_tokens += passage.stop - passage.first
    # Room for the worst case, of which the system only provides the pages that are touched.
    matches, n = np.empty(n_tokens * (_MATCHES_A_TOKEN + 1), MATCH), 0
    for number, passage in enumerate(passages):
        covered, room = passage.first, n + (passage.stop - passage.first) * _MATCHES_A_TOKEN
        for first in range(passage.first, passage.stop):
            word, earlier = words[tokens.word[first]], n
            if tokens.flags[first] & MENTION or n >= room:
                continue
            if word.stop_entry > word.first_entry and _may_stand_alone(
                index, facts, tokens.flags[first], word, passage
            ):
                n += _record(
                    matches[n], index, tokens, word.spelling, (first, first + 1, word.first_entry, word.stop_entry)
                )
            if word.begins_name or tokens.flags[first] & CAPITALISED:
                n = _extend(matches, n, index, tokens, words, first, passage.field_stop)
            if n == earlier and first >= covered and word.stop_entry == word.first_entry:
                n += _vary(matches[n], index, facts, tokens, word, first, passage)
            for match in range(earlier, n):
                matches[match].passage, covered = number, max(covered, matches[match].stop)
    return matches[:n]


@subroutine
def _may_stand_alone(index: Index, facts: np.ndarray, flags: int, word: np.void, passage: np.void) -> bool:
    if word.n_letters < 2 or word.n_digits or flags & UNSPACED:
        return False
    if flags & (CAPITALISED | HASHTAG) or not word.has_case:
        return True
    if passage.field_stop - passage.field_first <= _SHORT_FIELD_TOKENS or word.capital_share >= _OFTEN_CAPITALISED:
        return True
    if zipf_of(word, passage, facts) < (_COMMON_ZIPF if passage.capital_share > 0 else _COMMON_ZIPF_WITHOUT_CAPITALS):
        return True
    entry = index.entries[word.first_entry]
    is_large = entry.forms & SPELLED_OUT and index.places[entry.place].log_population > _LARGE_LOG_POPULATION
    return is_large and word.n_letters >= LEAST_LETTERS


@subroutine
def _extend(matches: np.ndarray, n: int, index: Index, tokens: Tokens, words: np.ndarray, first: int, stop: int) -> int:
    """Add the matches of two or more tokens from `first`, and return how many matches there now are."""
    spelling = words[tokens.word[first]].spelling
    for last in range(first + 1, min(stop, first + MAX_NAME_TOKENS)):
        gap, word = tokens.gap[last], words[tokens.word[last]]
        if gap & _ENDS_A_NAME or (
            opens_sentence(gap) and words[tokens.word[last - 1]].n_letters > _ABBREVIATION_LETTERS
        ):
            break
        spelling = spelling * word.power + word.spelling
        first_entry, stop_entry = find_entries(index, mix(spelling))
        if stop_entry > first_entry:
            n += _record(matches[n], index, tokens, spelling, (first, last + 1, first_entry, stop_entry))
        # Initials, as in "U.S.A.", are tried whether or not the gazetteer has them with periods.
        if word.n_letters > 1 or not tokens.flags[last] & CAPITALISED:  # noqa: SIM102
            if not may_be(index.filter, mix(spelling), np.int64(BEGINNING)):
                break
    return n


@subroutine
def _record(match: np.void, index: Index, tokens: Tokens, spelling: np.uint64, runs: tuple[int, int, int, int]) -> bool:
    """Fill in a match from its tokens and entries, and return whether it counts: "or an" does not spell Oran."""
    match.first, match.stop, match.first_entry, match.stop_entry = runs
    match.spelling, match.likeness, match.given = spelling, RESPACED, NOT_GIVEN
    for entry in range(match.first_entry, match.stop_entry):
        if is_written_in(index.entries[entry], match.stop - match.first):
            match.likeness = EXACT
            return True
    both_ends = tokens.flags[match.first] & tokens.flags[match.stop - 1]
    return match.stop == match.first + 1 or both_ends & CAPITALISED != 0


@subroutine
def _vary(
    match: np.void, index: Index, facts: np.ndarray, tokens: Tokens, word: np.void, token: int, passage: np.void
) -> bool:
    """Fill in the match of a word that is nearly a name, and return whether there is one."""
    flags, is_short = tokens.flags[token], passage.field_stop - passage.field_first <= _SHORT_FIELD_TOKENS
    if word.n_letters <= LEAST_LETTERS or word.n_digits or cue_of(word, passage) != Cue.NONE:
        return False
    if word.has_case and not (flags & (CAPITALISED | HASHTAG) or is_short):
        return False
    first, choice = tokens.letter_start[tokens.word[token]], NO_CHOICE
    stop, is_known = first + word.n_letters, word.top_zipf >= _KNOWN_ZIPF
    inflects = passage.language != IN_ENGLISH or not word.is_latin
    if flags & HASHTAG and not is_known:
        match.likeness, choice = PART, part_of(index, tokens.letters, first, stop)
    elif inflects and not flags & ALL_CAPITALS and zipf_of(word, passage, facts) < _UNINFLECTED_ZIPF:
        match.likeness, choice = INFLECTED, inflected(index, tokens.letters, first, stop, word.has_case)
    if choice[1] == choice[2] and word.has_case and not is_known:
        match.likeness, choice = MISSPELLED, misspelled(index, tokens.letters, first, stop)
    _, match.first_entry, match.stop_entry = choice
    match.spelling, match.first, match.stop, match.given = word.spelling, token, token + 1, NOT_GIVEN
    return match.stop_entry > match.first_entry
