from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geovw.features.alphabet import current_alphabet
from geovw.features.census import Census
from geovw.features.extract import BIGRAM, CHARACTER_GRAM, PAIR, TAG, USER, WORD, Recipe, extract, kinds_of
from geovw.features.tokens import tokenise
from geovw.features.vectors import WEIGHTINGS, Weighting, weigh
from geovw.features.vocabulary import Vocabulary
from geovw.geo.sphere import to_vectors


def words(text):
    tokens = tokenise([[text]], current_alphabet())
    return [tokens.spell(word) for word in tokens.word]


def recipe(n_fields=1, *, bigrams=False, grams=False):
    return Recipe(np.full(n_fields, bigrams), np.full(n_fields, grams), True, True)


def features(*fields, **options):
    hashed = extract(tokenise([[field] for field in fields], current_alphabet()), recipe(len(fields), **options))
    return dict(zip(hashed.key.tolist(), hashed.times.tolist(), strict=True))


def kinds(text, **options):
    return Counter(kinds_of(np.array(list(features(text, **options)), np.uint64)).tolist())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ZÜRICH Zürich Zu\u0308rich", ["zurich"] * 3),
        ("a|b 10:30 x:nan 2024", ["a", "b", "10", "30", "x", "nan", "2024"]),
        ("one\ttwo\r\nthree", ["one", "two", "three"]),
        ("Москва ΑΘΉΝΑ", ["москва", "αθηνα"]),
        ("नई दिल्ली", ["नई", "दिल्ली"]),
        ("@big_apple #São_Paulo", ["big_apple", "sao_paulo"]),
        ("ＴＯＫＹＯ", ["tokyo"]),
    ],
)
def test_words_are_found_and_folded(text, expected):
    assert words(text) == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=40), min_size=1, max_size=4))
def test_a_document_has_the_same_features_alone_and_among_others(texts):
    hashed = extract(tokenise([texts], current_alphabet()), recipe(bigrams=True, grams=True))
    for text, first, last in zip(texts, hashed.start, hashed.start[1:], strict=False):
        together = dict(zip(hashed.key[first:last].tolist(), hashed.times[first:last].tolist(), strict=True))
        assert together == features(text, bigrams=True, grams=True)


def test_each_kind_of_feature_is_made():
    assert kinds("#paris @paris paris") == {WORD: 1, TAG: 1, USER: 1}
    assert kinds("new york, new jersey", bigrams=True) == {WORD: 3, BIGRAM: 2}
    assert kinds("rome", grams=True) == {WORD: 1, CHARACTER_GRAM: 4 + 3}
    assert kinds("東京都")[PAIR] == 2


def test_each_field_is_a_namespace():
    assert sorted(features("oslo oslo", "oslo").values()) == [1, 2]


def weights(texts, degrees, scheme, max_features=100):
    """The first text's values, in the order of its words."""
    tokens, vectors, census = tokenise([texts], current_alphabet()), to_vectors(degrees), Census(1)
    census.add(extract(tokens, recipe()), vectors, np.arange(len(texts), dtype=np.int32))
    vocabulary = Vocabulary.from_sums(recipe(), *census.result(), np.append(vectors.sum(axis=0), len(texts)))
    weighed = weigh(vocabulary.bags(tokens), Weighting(WEIGHTINGS.index(scheme), max_features, 0.0))
    return weighed.value[: weighed.start[1]].tolist()


def test_weightings_follow_their_definitions():
    corpus = ["the the the fjord", "the fjord", "the tango", "the tango"], [(60, 5), (60, 5), (-34, -58), (-34, -58)]
    assert weights(*corpus, "counts") == [3, 1]
    assert weights(*corpus, "binary") == [1, 1]
    assert weights(*corpus, "mean") == [0.75, 0.25]
    # "the" is everywhere, so it has the least concentration. "fjord" has no spread, so its share is 0.5 / 2.5.
    tfidf = np.array([(1 + np.log(3)) * 0.02**0.25, (1 + np.log(5 / 3)) * np.log(5) ** 0.25])
    assert weights(*corpus, "tfidf") == pytest.approx(tfidf / np.linalg.norm(tfidf), abs=1e-6)
    assert weights(*corpus, "counts", max_features=1) == [1]
