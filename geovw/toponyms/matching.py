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
from geovw.runtime.compiled import Record, inner, kernel, mix
from geovw.toponyms.cues import Cue
from geovw.toponyms.index import BEGINNING, SPELLED_OUT, Index, find_entries, may_be
from geovw.toponyms.lexicon import IN_ENGLISH
from geovw.toponyms.limits import Limits
from geovw.toponyms.spelling import spacing_of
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

MATCH = np.dtype(
    [
        ("spelling", np.uint64),
        *((name, np.int64) for name in ("passage", "first", "stop", "first_entry", "stop_entry", "given")),
        *((name, np.int32) for name in ("likeness", "spacing", "n_changed", "n_left_out")),
    ]
)
"""Tokens, the name that they spell or nearly spell, and its entries. `n_changed` counts the letters that differ.

`given` numbers a span that the caller vouches for, or is `NOT_GIVEN`. The match is `n_left_out` tokens shorter.
"""


@kernel
def find_matches(
    limits: Limits, index: Index, facts: np.ndarray, tokens: Tokens, words: np.ndarray, passages: np.ndarray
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
            if word.stop_entry > word.first_entry and _may_stand_alone(
                limits, index, facts, flags, word, first, passage
            ):
                match = matches[n]
                match.first, match.stop, match.spelling = first, first + 1, word.spelling
                match.first_entry, match.stop_entry = word.first_entry, word.stop_entry
                n += _confirm(match, index.entries, tokens)
            if word.begins_name or flags & CAPITALISED:
                n = _extend(matches, n, index, tokens, words, first, passage.field_stop)
            is_free = n == earlier and first >= covered and word.stop_entry == word.first_entry
            if is_free and word.n_letters > LEAST_LETTERS and _looks_like_name(limits, tokens, words, first, passage):
                n += match_nearly(limits, matches[n], index, facts, tokens, word, first, passage, variants)
            for found in range(earlier, n):
                matches[found].passage, matches[found].given, matches[found].n_left_out = number, NOT_GIVEN, 0
                covered = max(covered, matches[found].stop)
    return matches[:n]


@inner
def _may_stand_alone(
    limits: Limits, index: Index, facts: np.ndarray, flags: int, word: Record, token: int, passage: Record
) -> bool:
    if word.n_letters < 2 or word.n_digits or flags & UNSPACED:
        return False
    if flags & (CAPITALISED | HASHTAG) or not word.has_case or word.capital_share >= limits.often_capitalised:
        return True
    is_short = passage.field_stop - passage.field_first <= limits.short_field_tokens
    if is_short and token + 1 == passage.field_stop:
        return True
    capitals_tell = passage.capital_share > 0 and not is_short
    if zipf_of(word, passage, facts) < (limits.common_zipf if capitals_tell else limits.common_zipf_without_capitals):
        return True
    entry = index.entries[word.first_entry]
    is_large = index.places[entry.place].log_population > limits.large_log_population
    return is_large and entry.forms & SPELLED_OUT != 0 and word.n_letters >= LEAST_LETTERS


@inner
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
        is_scrap = word.is_one_letter and tokens.flags[last] & UNSPACED != 0 and last + 1 - first < LEAST_LETTERS
        if match.stop_entry > match.first_entry and not is_scrap:
            n += _confirm(match, index.entries, tokens)
        # Initials, as in "U.S.A.", are tried whether or not the gazetteer has them with periods.
        is_initial = word.n_letters == 1 and tokens.flags[last] & CAPITALISED != 0
        if not is_initial and not may_be(index.filter, mix(spelling), np.int64(BEGINNING)):
            break
    return n


@inner
def _confirm(match: Record, entries: np.ndarray, tokens: Tokens) -> bool:
    """Note a match's likeness, and return whether it counts: "or an" does not spell Oran."""
    match.likeness, match.n_changed, match.spacing = RESPACED, 0, spacing_of(tokens, match.first, match.stop)
    for entry in range(match.first_entry, match.stop_entry):
        if entries[entry].spacings & match.spacing:
            match.likeness = EXACT
            return True
    return match.stop == match.first + 1 or tokens.flags[match.first] & tokens.flags[match.stop - 1] & CAPITALISED != 0


@inner
def _looks_like_name(limits: Limits, tokens: Tokens, words: np.ndarray, token: int, passage: Record) -> bool:
    """Whether a word is worth the search for a near spelling. In English prose most unknown names are people's."""
    word, flags = words[tokens.word[token]], tokens.flags[token]
    if flags & HASHTAG or not word.has_case or passage.field_stop - passage.field_first <= limits.short_field_tokens:
        return True
    if not flags & CAPITALISED:
        return False
    if passage.language != IN_ENGLISH or token == passage.field_first or token + 1 == passage.field_stop:
        return True
    before, after = words[tokens.word[token - 1]].english_cue, words[tokens.word[token + 1]].english_cue
    return Cue.IN <= before <= Cue.OF or max(before, after) >= Cue.TOWN or tokens.gap[token] & GAP_COMMA != 0


@inner
def match_nearly(
    limits: Limits,
    match: Record,
    index: Index,
    facts: np.ndarray,
    tokens: Tokens,
    word: Record,
    token: int,
    passage: Record,
    variants: np.ndarray,
) -> bool:
    """Fill in the match of a word that is nearly a name, and return whether there is one."""
    if word.n_digits or cue_of(word, passage) != Cue.NONE:
        return False
    first, flags = tokens.letter_start[tokens.word[token]], tokens.flags[token]
    is_known = word.top_zipf >= limits.known_zipf
    for likeness in (PART, INFLECTED, MISSPELLED):
        if likeness == PART:
            applies = flags & HASHTAG != 0 and not is_known
        elif likeness == INFLECTED:
            inflects = passage.language != IN_ENGLISH or not word.is_latin
            applies = inflects and zipf_of(word, passage, facts) < limits.uninflected_zipf
        else:
            applies = word.has_case and not is_known
        if applies:
            n = list_variants(variants, likeness, tokens.letters, first, first + word.n_letters, word.has_case)
            if choose_variant(match, index, variants, n):
                match.first, match.stop, match.likeness = token, token + 1, likeness
                match.spacing = spacing_of(tokens, token, token + 1)
                return True
    return False
