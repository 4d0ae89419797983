"""Finding the names of towns in a text, and describing how each is written."""

from typing import NamedTuple

import numpy as np

from geovw.evidence.towns.names import Gazetteer, longest_name
from geovw.features.extract import OTHER_WORD, PAIR, WORD, feature_key
from geovw.features.keys import Keys, find
from geovw.features.tokens import AFTER_STOP, ALL_CAPITALS, CAPITALISED, HASHTAG, PLAIN, UNSPACED, Tokens
from geovw.runtime.compiled import best, chain, kernel, numbered, subroutine

NAME_COLUMNS = """log_position opens_field log_times capitalised all_capitals hashtag several_words short after_capital
    before_capital before_stop rarity concentration unknown_word log_namesakes in_field_1 in_later_field""".split()  # noqa: SIM905
NAME = numbered(NAME_COLUMNS)


class Mentions(NamedTuple):
    """`(documents, names)` arrays of each document's likeliest names, padded with a key of -1."""

    key: np.ndarray
    span: np.ndarray
    """With a last index for the name's first token and the one after its last."""
    score: np.ndarray
    columns: np.ndarray


class WordStatistics(NamedTuple):
    keys: Keys
    scores: np.ndarray
    unknown_idf: float


@kernel
def find_mentions(
    gazetteer: Gazetteer, tokens: Tokens, words: WordStatistics, weights: np.ndarray, max_found: int, max_kept: int
) -> Mentions:
    """Of a document's first `max_found` distinct names, the `max_kept` whose columns have the best weighted sum."""
    n_documents, n_fields = tokens.start.shape
    out = Mentions(
        np.full((n_documents, max_kept), -1, np.int64),
        np.zeros((n_documents, max_kept, 2), np.int64),
        np.zeros((n_documents, max_kept), np.float32),
        np.zeros((n_documents, max_kept, len(NAME)), np.float32),
    )
    keys, spans = np.empty(max_found, np.int64), np.empty((max_found, 2), np.int64)
    rows, times = np.empty((max_found, len(NAME)), np.float32), np.empty(max_found, np.float32)
    score, chosen = np.empty(max_found, np.float32), np.empty(max_kept, np.int64)
    for document in range(n_documents):
        n = 0
        # Fields first: they are short, and a long text could use up the room.
        for field in range(n_fields - 1, -1, -1):
            last, stop = tokens.start[document, field], tokens.stop[document, field]
            while last < stop:
                key, length = longest_name(gazetteer, tokens, last, stop)
                first, last, name = last, last + max(length, 1), 0
                while key >= 0 and name < n and keys[name] != key:
                    name += 1
                if key < 0 or name == max_found:
                    continue
                if name == n:
                    keys[n], spans[n, 0], spans[n, 1], times[n] = key, first, last, 0
                    rows[n, NAME.capitalised] = 0
                    rows[n, NAME.log_namesakes] = np.log(gazetteer.start[key + 1] - gazetteer.start[key])
                    _describe_name(tokens, document, field, first, last, words, rows[n])
                    n += 1
                times[name] += 1
                rows[name, NAME.capitalised] += tokens.flags[first] & CAPITALISED > 0
        for name in range(n):
            rows[name, NAME.capitalised] /= times[name]
            rows[name, NAME.log_times] = np.log(times[name])
            score[name] = dot(rows[name], weights)
        for rank, name in enumerate(chosen[: best(score, n, max_kept, chosen)]):
            out.key[document, rank], out.score[document, rank] = keys[name], score[name]
            out.span[document, rank, 0], out.span[document, rank, 1] = spans[name, 0], spans[name, 1]
            for column in range(len(NAME)):
                out.columns[document, rank, column] = rows[name, column]
    return out


@subroutine
def _describe_name(
    tokens: Tokens, document: int, field: int, first: int, last: int, words: WordStatistics, row: np.ndarray
) -> None:
    """The columns that a name gets from its first mention, tokens `first` to `last`."""
    flags, start = tokens.flags, tokens.start[document, field]
    joined_before = first > start and not flags[first] & AFTER_STOP
    joined_after = last < tokens.stop[document, field] and not flags[last] & AFTER_STOP
    idf, row[NAME.concentration] = _rarest_word(tokens, first, last, field, words)
    row[NAME.log_position], row[NAME.opens_field] = np.log1p(first - start), first == start
    row[NAME.all_capitals], row[NAME.hashtag] = flags[first] & ALL_CAPITALS > 0, flags[first] & HASHTAG > 0
    row[NAME.several_words], row[NAME.short] = last - first > 1, last - first == 1 and not flags[first] & PLAIN
    row[NAME.after_capital] = joined_before and flags[first - 1] & CAPITALISED > 0
    row[NAME.before_capital], row[NAME.before_stop] = joined_after and flags[last] & CAPITALISED > 0, not joined_after
    row[NAME.rarity], row[NAME.unknown_word] = idf / words.unknown_idf, idf == words.unknown_idf
    row[NAME.in_field_1], row[NAME.in_later_field] = field == 1, field > 1


@subroutine
def dot(values: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for index in range(len(weights)):
        total += values[index] * weights[index]
    return total


@subroutine
def _rarest_word(tokens: Tokens, first: int, last: int, field: int, words: WordStatistics) -> tuple[float, float]:
    """The idf and concentration in training of a name's rarest word. They tell Reading the town from reading."""
    rarest = 0.0, 0.0
    for token in range(first, last):
        content, kind = tokens.word_hash[tokens.word[token]], WORD if tokens.flags[token] & PLAIN else OTHER_WORD
        if token > first and tokens.flags[token] & tokens.flags[token - 1] & UNSPACED:
            content, kind = chain(tokens.word_hash[tokens.word[token - 1]], content), PAIR
        feature = find(words.keys, feature_key(content, kind, field))
        if feature < 0:
            return words.unknown_idf, 1.0
        idf, concentration = words.scores[feature]
        if idf > rarest[0]:
            rarest = np.float64(idf), np.float64(concentration)
    return rarest
