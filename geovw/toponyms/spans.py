"""Matches for spans that the caller's own tagger found, in place of those that the gazetteer would find there."""

import numpy as np

from geovw.features.tokens import Tokens
from geovw.runtime.compiled import Record, inner, kernel, mix
from geovw.toponyms.cues import Cue
from geovw.toponyms.index import SPELLED_OUT, Index, find_entries
from geovw.toponyms.limits import Limits
from geovw.toponyms.matching import MATCH, MAX_NAME_TOKENS, match_nearly
from geovw.toponyms.spelling import spacing_of
from geovw.toponyms.variants import EXACT, MAX_VARIANTS, VARIANT
from geovw.toponyms.words import cue_of


def with_spans(
    limits: Limits,
    found: np.ndarray,
    spans: np.ndarray,
    index: Index,
    facts: np.ndarray,
    tokens: Tokens,
    words: np.ndarray,
    passages: np.ndarray,
) -> np.ndarray:
    """The matches of `(n, 2)` runs of tokens, none empty, in order among the `found` ones that touch none of them."""
    by_token = np.argsort(passages["first"])
    passage = by_token[np.searchsorted(passages["first"][by_token], spans[:, 0], side="right") - 1]
    given = _match_spans(limits, index, facts, tokens, words, passages, spans, passage)
    opened, closed = (np.bincount(edge, minlength=len(tokens.word) + 1) for edge in spans.T)
    n_covered = np.append(0, np.cumsum(np.cumsum(opened - closed) > 0))
    matches = np.concatenate([found[n_covered[found["stop"]] == n_covered[found["first"]]], given])
    return matches[np.lexsort((matches["stop"], matches["first"], matches["passage"]))]


@kernel
def _match_spans(
    limits: Limits,
    index: Index,
    facts: np.ndarray,
    tokens: Tokens,
    words: np.ndarray,
    passages: np.ndarray,
    spans: np.ndarray,
    passage_of: np.ndarray,
) -> np.ndarray:
    """Each span's match: the longest name in it, or else its first word that is nearly one, or else no entries."""
    matches, variants = np.zeros(len(spans), MATCH), np.empty(MAX_VARIANTS, VARIANT)
    for number in range(len(spans)):
        match, passage = matches[number], passages[passage_of[number]]
        first, stop = spans[number, 0], min(spans[number, 1], spans[number, 0] + MAX_NAME_TOKENS)
        match.given, match.passage, match.likeness = number, passage_of[number], EXACT
        match.first, match.stop = first, stop
        if not _match_longest(match, index, tokens, words, passage):
            for token in range(first, stop):
                if match_nearly(
                    limits, match, index, facts, tokens, words[tokens.word[token]], token, passage, variants
                ):
                    break
        for token in range(first, stop):
            word = words[tokens.word[token]]
            if not match.first <= token < match.stop and cue_of(word, passage) == Cue.NONE:
                match.n_changed += word.n_letters
        match.spacing = spacing_of(tokens, match.first, match.stop)
        match.n_left_out = stop - first - (match.stop - match.first)
    return matches


@inner
def _match_longest(match: Record, index: Index, tokens: Tokens, words: np.ndarray, passage: Record) -> bool:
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
