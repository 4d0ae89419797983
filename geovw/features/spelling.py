"""Spelling out hashed features, from the text that they were made of."""

import numpy as np

from geovw.features.extract import BIGRAM, CHARACTER_GRAM, FIELD_BITS, PAIR, TAG, USER, Recipe, extract
from geovw.features.tokens import Tokens

KIND_NAMES = ("word", "word", "hashtag", "mention", "character pair", "bigram", "character gram")
_PREFIXES = {TAG: "#", USER: "@"}
_KIND_MASK = 0xFF >> FIELD_BITS


def spell_features(tokens: Tokens, recipe: Recipe) -> dict[int, str]:
    """Each feature of some documents by its key. Features are made again from every distinct word and pair of words."""
    spellings: dict[int, str] = {}
    for field in range(tokens.start.shape[1]):
        for n_words in (1, 2):
            first = _distinct_spans(tokens, field, n_words)
            start, stop = np.zeros((2, len(first), tokens.start.shape[1]), tokens.start.dtype)
            start[:, field], stop[:, field] = first, first + n_words
            hashed = extract(tokens._replace(start=start, stop=stop), recipe)
            keys, bounds = hashed.key.tolist(), hashed.start.tolist()
            for span, token in enumerate(first.tolist()):
                words = [tokens.spell(word) for word in tokens.word[token : token + n_words]]
                own = keys[bounds[span] : bounds[span + 1]]
                spellings |= _of_word(own, *words) if n_words == 1 else _of_pair(own, *words)
    return spellings


def _distinct_spans(tokens: Tokens, field: int, n_words: int) -> np.ndarray:
    """The first token of one occurrence of each run of `n_words` in a field."""
    n_spans = np.maximum(tokens.stop[:, field] - tokens.start[:, field] - (n_words - 1), 0)
    first = np.arange(n_spans.sum()) + np.repeat(tokens.start[:, field] - (np.cumsum(n_spans) - n_spans), n_spans)
    described = [column[first + offset] for offset in range(n_words) for column in (tokens.word, tokens.flags)]
    return first[np.unique(np.column_stack(described), axis=0, return_index=True)[1]]


def _kind(key: int) -> int:
    return key >> FIELD_BITS & _KIND_MASK


def _of_word(keys: list[int], word: str) -> dict[int, str]:
    """Its character grams come in the order of their last letters, the shorter first."""
    padded = f" {word} "
    grams = (padded[end - length : end] for end in range(len(padded) + 1) for length in (3, 4) if length <= end)
    in_order = iter(dict.fromkeys(grams))
    return {
        key: next(in_order) if _kind(key) == CHARACTER_GRAM else _PREFIXES.get(_kind(key), "") + word for key in keys
    }


def _of_pair(keys: list[int], left: str, right: str) -> dict[int, str]:
    joined = {BIGRAM: f"{left} {right}", PAIR: left + right}
    return {key: joined[_kind(key)] for key in keys if _kind(key) in joined}
