"""Finding every run of tokens that is spelled like a name in the gazetteer. Matches may overlap."""

import numpy as np

from geovw.features.tokens import (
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
    MAX_VARIANTS,
    MISSPELLED,
    PART,
    RESPACED,
    VARIANT,
    choose_variant,
    list_variants,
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
_KNOWN_ZIPF, _UNINFLECTED_ZIPF = 3.0, 5.8

MATCH = np.dtype(
    [
        ("spelling", np.uint64),
        *((name, np.int64) for name in ("passage", "first", "stop", "first_entry", "stop_entry", "given")),
        *((name, np.int32) for name in ("likeness", "n_changed", "n_left_out")),
    ]
)
"""Tokens, the name that they spell or nearly spell, and its entries. `n_changed` counts the letters that differ.

`given` numbers a span that the caller vouches for, or is `NOT_GIVEN`. The match is `n_left_out` tokens shorter.
"""


@kernel
def find_matches(
    index: Index, facts: np.ndarray, tokens: Tokens, words: np.ndarray, passages: np.ndarray
) -> np.ndarray:
    """The `MATCH`es in the order of passages, first tokens and lengths."""
    # Room for the worst case, of which the system only provides the pages that are touched.
    matches, n = np.empty(len(tokens.word) * (_MATCHES_A_TOKEN + 1), MATCH), 0
    variants = np.empty(MAX_VARIANTS, VARIANT)
    for number in range(len(passages)):
        passage = passages[number]
        covered, room = passage.first, n + (passage.stop - passage.first) * _MATCHES_A_TOKEN
        for first in range(passage.first, passage.stop):
            word, flags, earlier = words[tokens.word[first]], tokens.flags[first], n
            if flags & MENTION or n >= room:
                continue
            if word.stop_entry > word.first_entry and _may_stand_alone(index, facts, flags, word, passage):
                match = matches[n]
                match.first, match.stop, match.spelling = first, first + 1, word.spelling
                match.first_entry, match.stop_entry = word.first_entry, word.stop_entry
                n += _confirm(match, index.entries, tokens.flags)
            if word.begins_name or flags & CAPITALISED:
                n = _extend(matches, n, index, tokens, words, first, passage.field_stop)
            is_free = n == earlier and first >= covered and word.stop_entry == word.first_entry
            if is_free and word.n_letters > LEAST_LETTERS and _looks_like_name(tokens, words, first, passage):
                n += match_nearly(matches[n], index, facts, tokens, word, first, passage, variants)
            for found in range(earlier, n):
                matches[found].passage, matches[found].given, matches[found].n_left_out = number, NOT_GIVEN, 0
                covered = max(covered, matches[found].stop)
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
        gap, word, match = tokens.gap[last], words[tokens.word[last]], matches[n]
        if gap & _ENDS_A_NAME or (
            opens_sentence(gap) and words[tokens.word[last - 1]].n_letters > _ABBREVIATION_LETTERS
        ):
            break
        spelling = spelling * word.power + word.spelling
        match.first, match.stop, match.spelling = first, last + 1, spelling
        match.first_entry, match.stop_entry = find_entries(index, mix(spelling))
        if match.stop_entry > match.first_entry:
            n += _confirm(match, index.entries, tokens.flags)
        # Initials, as in "U.S.A.", are tried whether or not the gazetteer has them with periods.
        is_initial = word.n_letters == 1 and tokens.flags[last] & CAPITALISED != 0
        if not is_initial and not may_be(index.filter, mix(spelling), np.int64(BEGINNING)):
            break
    return n


@subroutine
def _confirm(match: np.void, entries: np.ndarray, flags: np.ndarray) -> bool:
    """Note a match's likeness, and return whether it counts: "or an" does not spell Oran."""
    match.likeness, match.n_changed = RESPACED, 0
    for entry in range(match.first_entry, match.stop_entry):
        if is_written_in(entries[entry], match.stop - match.first):
            match.likeness = EXACT
            return True
    return match.stop == match.first + 1 or flags[match.first] & flags[match.stop - 1] & CAPITALISED != 0


@subroutine
def _looks_like_name(tokens: Tokens, words: np.ndarray, token: int, passage: np.void) -> bool:
    """Whether a word is worth the search for a near spelling. In English prose most unknown names are people's."""
    word, flags = words[tokens.word[token]], tokens.flags[token]
    if flags & HASHTAG or not word.has_case or passage.field_stop - passage.field_first <= _SHORT_FIELD_TOKENS:
        return True
    if not flags & CAPITALISED:
        return False
    if passage.language != IN_ENGLISH or token == passage.field_first or token + 1 == passage.field_stop:
        return True
    before, after = words[tokens.word[token - 1]].english_cue, words[tokens.word[token + 1]].english_cue
    return Cue.IN <= before <= Cue.OF or max(before, after) >= Cue.TOWN or tokens.gap[token] & GAP_COMMA != 0


@subroutine
def match_nearly(
    match: np.void,
    index: Index,
    facts: np.ndarray,
    tokens: Tokens,
    word: np.void,
    token: int,
    passage: np.void,
    variants: np.ndarray,
) -> bool:
    """Fill in the match of a word that is nearly a name, and return whether there is one."""
    if word.n_digits or cue_of(word, passage) != Cue.NONE:
        return False
    first, flags, is_known = tokens.letter_start[tokens.word[token]], tokens.flags[token], word.top_zipf >= _KNOWN_ZIPF
    for likeness in (PART, INFLECTED, MISSPELLED):
        if likeness == PART:
            applies = flags & HASHTAG != 0 and not is_known
        elif likeness == INFLECTED:
            inflects = passage.language != IN_ENGLISH or not word.is_latin
            applies = inflects and zipf_of(word, passage, facts) < _UNINFLECTED_ZIPF
        else:
            applies = word.has_case and not is_known
        if applies:
            n = list_variants(variants, likeness, tokens.letters, first, first + word.n_letters, word.has_case)
            if choose_variant(match, index, variants, n):
                match.first, match.stop, match.likeness = token, token + 1, likeness
                return True
    return False
