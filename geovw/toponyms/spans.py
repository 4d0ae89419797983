"""Matches for spans that the caller's own tagger found, in place of those that the gazetteer would find there."""

import numpy as np

from geovw.features.tokens import Tokens
from geovw.runtime.compiled import kernel, mix, subroutine
from geovw.toponyms.cues import Cue
from geovw.toponyms.index import SPELLED_OUT, Index, find_entries
from geovw.toponyms.matching import MATCH, MAX_NAME_TOKENS
from geovw.toponyms.variants import EXACT, INFLECTED, LEAST_LETTERS, MISSPELLED, inflected, misspelled
from geovw.toponyms.words import cue_of


def with_spans(
    found: np.ndarray, spans: np.ndarray, index: Index, tokens: Tokens, words: np.ndarray, passages: np.ndarray
) -> np.ndarray:
    """The matches of `(n, 2)` runs of tokens, none empty, in order among the `found` ones that touch none of them."""
    by_token = np.argsort(passages["first"])
    passage = by_token[np.searchsorted(passages["first"][by_token], spans[:, 0], side="right") - 1]
    given = _match_spans(index, tokens, words, passages, spans, passage)
    opened, closed = (np.bincount(edge, minlength=len(tokens.word) + 1) for edge in spans.T)
    n_covered = np.append(0, np.cumsum(np.cumsum(opened - closed) > 0))
    matches = np.concatenate([found[n_covered[found["stop"]] == n_covered[found["first"]]], given])
    return matches[np.lexsort((matches["stop"], matches["first"], matches["passage"]))]


@kernel
def _match_spans(
    index: Index, tokens: Tokens, words: np.ndarray, passages: np.ndarray, spans: np.ndarray, passage: np.ndarray
) -> np.ndarray:
    matches = np.zeros(len(spans), MATCH)
    for number, match in enumerate(matches):
        match.given, match.passage, match.likeness = number, passage[number], EXACT
        first, stop = spans[number, 0], min(spans[number, 1], spans[number, 0] + MAX_NAME_TOKENS)
        match.first, match.stop = first, stop
        if not _match_longest(match, index, tokens, words, passages[match.passage]):
            _match_nearly(match, index, tokens, words, passages[match.passage])
    return matches


@subroutine
def _match_longest(match: np.void, index: Index, tokens: Tokens, words: np.ndarray, passage: np.void) -> bool:
    """Narrow a match to the name with most letters in it, if there is one. "Creek" alone is no part of a name."""
    span_first, span_stop, most_letters = match.first, match.stop, 0
    for first in range(span_first, span_stop):
        spelling, n_letters, is_generic = np.uint64(0), 0, True
        for last in range(first, span_stop):
            word = words[tokens.word[last]]
            spelling, n_letters = spelling * word.power + word.spelling, n_letters + word.n_letters
            is_generic &= cue_of(word, passage) != Cue.NONE
            first_entry, stop_entry = find_entries(index, mix(spelling))
            is_whole = first == span_first and last + 1 == span_stop
            if is_whole and not most_letters:
                match.spelling = spelling
            if stop_entry == first_entry or n_letters <= most_letters:
                continue
            if is_whole or (not is_generic and (n_letters > 2 or index.entries[first_entry].forms & SPELLED_OUT)):
                match.first, match.stop, match.first_entry, match.stop_entry = first, last + 1, first_entry, stop_entry
                match.spelling, most_letters = spelling, n_letters
    return most_letters > 0


@subroutine
def _match_nearly(match: np.void, index: Index, tokens: Tokens, words: np.ndarray, passage: np.void) -> None:
    """Narrow a match to its first word that is nearly a name, if there is one."""
    for token in range(match.first, match.stop):
        word, first = words[tokens.word[token]], tokens.letter_start[tokens.word[token]]
        if word.n_letters <= LEAST_LETTERS or cue_of(word, passage) != Cue.NONE:
            continue
        likeness, choice = MISSPELLED, misspelled(index, tokens.letters, first, first + word.n_letters)
        if choice[1] == choice[2]:
            likeness, choice = INFLECTED, inflected(index, tokens.letters, first, first + word.n_letters, word.has_case)
        if choice[1] < choice[2]:
            match.first, match.stop, match.spelling, match.likeness = token, token + 1, word.spelling, likeness
            _, match.first_entry, match.stop_entry = choice
            return
