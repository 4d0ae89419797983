"""The words and place names that led to an answer."""

import unicodedata
from typing import NamedTuple

import numpy as np

from geovw.evidence.base import Proposal, Query
from geovw.features.extract import PAIR, feature_key, word_kind
from geovw.features.keys import Keys, find
from geovw.features.tokens import AFTER_STOP, HASHTAG, MENTION, UNSPACED, Tokens
from geovw.features.vocabulary import CONCENTRATION
from geovw.model.locator import Locator
from geovw.runtime.compiled import chain, kernel

N_SHOWN = 5
_WORDS_TRIED = 200
# A word that is used everywhere still shifts the odds a little, but by chance.
_LEAST_LOG_LIFT, _LEAST_CONCENTRATION = np.log(1.5), 0.025
_AT, _HASH, _SEMICOLON, _BLANK, _NEWLINE = b"@#; \n"


class _Terms(NamedTuple):
    """Words of some documents, and in unspaced scripts pairs of characters, that the model knows."""

    document: np.ndarray
    feature: np.ndarray
    first: np.ndarray
    stop: np.ndarray


def favouring_words(locator: Locator, query: Query, site: np.ndarray) -> list[str]:
    """For each document, the words that most raise the odds of the surroundings of its answer `site`."""
    vocabulary = locator.vocabulary
    terms = _known_terms(query.tokens, vocabulary.keys, vocabulary.statistics.scores, site >= 0)
    favours = (evidence.log_lift(terms.feature, site[terms.document]) for evidence in locator.evidence.values())
    # The later kinds know more of rare words.
    *_, log_lift = (favour for favour in favours if favour is not None)
    letters = _spell_best(query.tokens, terms, np.lexsort((-log_lift, terms.document)), log_lift)
    return unicodedata.normalize("NFC", letters.tobytes().decode("utf-32-le")).split("\n")[:-1]


def place_names(locator: Locator, query: Query, proposals: dict[str, Proposal], site: np.ndarray) -> list[str]:
    """For each document, the names in it of places about its answer `site`."""
    names: list[dict[str, None]] = [{} for _ in site]
    for kind, proposal in proposals.items():
        for document, name in locator.evidence[kind].place_names(query, proposal, site):
            names[document][name] = None
    return ["; ".join(list(found)[:N_SHOWN]) if answer >= 0 else "" for found, answer in zip(names, site, strict=True)]


@kernel
def _known_terms(tokens: Tokens, keys: Keys, scores: np.ndarray, wanted: np.ndarray) -> _Terms:
    n_documents, n_fields = tokens.start.shape
    documents, features, firsts, stops = np.empty((4, len(tokens.word)), np.int64)
    flags, n = tokens.flags, 0
    for document, field in np.ndindex(n_documents, n_fields):
        start, stop = tokens.start[document, field], tokens.stop[document, field]
        for at in range(start, min(stop, start + _WORDS_TRIED) if wanted[document] else start):
            content, kind, length = tokens.word_hash[tokens.word[at]], word_kind(flags[at]), 1
            if flags[at] & UNSPACED and at + 1 < stop and flags[at + 1] & (UNSPACED | AFTER_STOP) == UNSPACED:
                content, kind, length = chain(content, tokens.word_hash[tokens.word[at + 1]]), PAIR, 2
            feature = find(keys, feature_key(content, kind, field))
            if feature >= 0 and scores[feature, CONCENTRATION] >= _LEAST_CONCENTRATION:
                documents[n], features[n], firsts[n], stops[n] = document, feature, at, at + length
                n += 1
    return _Terms(documents[:n], features[:n], firsts[:n], stops[:n])


@kernel
def _spell_best(tokens: Tokens, terms: _Terms, order: np.ndarray, log_lift: np.ndarray) -> np.ndarray:
    """Code points of a line a document: its first few distinct terms in `order` whose lift counts, parted by "; "."""
    out, at = [], 0
    for document in range(len(tokens.start)):
        shown = np.full(N_SHOWN, -1)
        n_shown = 0
        while at < len(order) and terms.document[order[at]] == document:
            term, at = order[at], at + 1
            first, word = terms.first[term], np.int64(tokens.word[terms.first[term]])
            if n_shown == N_SHOWN or log_lift[term] < _LEAST_LOG_LIFT or word in shown:
                continue
            if n_shown:
                out.append(np.int32(_SEMICOLON))
                out.append(np.int32(_BLANK))
            if tokens.flags[first] & (MENTION | HASHTAG):
                out.append(np.int32(_AT if tokens.flags[first] & MENTION else _HASH))
            for each in tokens.word[first : terms.stop[term]]:
                out.extend(tokens.letters[tokens.letter_start[each] : tokens.letter_start[each + 1]])
            shown[n_shown], n_shown = word, n_shown + 1
        out.append(np.int32(_NEWLINE))
    return np.array(out, np.int32)
