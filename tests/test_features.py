from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geovw.features.alphabet import current_alphabet
from geovw.features.census import SAMPLED_DOCUMENTS, Census
from geovw.features.concentration import LEAST_CONCENTRATION, concentration
from geovw.features.extract import BIGRAM, CHARACTER_GRAM, PAIR, TAG, USER, WORD, Recipe, extract, kinds_of
from geovw.features.tokens import tokenise
from geovw.features.vectors import WEIGHTINGS, Weighting, weigh
from geovw.features.vocabulary import Vocabulary
from geovw.geo.sphere import EARTH_RADIUS_KM, to_vectors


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


def vocabulary_of(texts, degrees, writers=None):
    tokens, census = tokenise([texts], current_alphabet()), Census(1)
    writers = np.arange(len(texts)) if writers is None else np.array(writers)
    census.add(extract(tokens, recipe()), writers.astype(np.int32))
    keys, usage = census.result()
    scores = concentration(usage, EARTH_RADIUS_KM * to_vectors(degrees), writers, np.array([10]))
    return Vocabulary.of(recipe(), keys, usage.n_documents, scores, len(texts))


def concentrations(text, vocabulary):
    return vocabulary.bags(tokenise([[text]], current_alphabet())).concentration.tolist()


def weights(texts, degrees, scheme, max_features=100):
    """The first text's values, in the order of its words."""
    tokens, vocabulary = tokenise([texts], current_alphabet()), vocabulary_of(texts, degrees)
    weighed = weigh(vocabulary.bags(tokens), Weighting(WEIGHTINGS.index(scheme), max_features, 0.0))
    return weighed.value[: weighed.start[1]].tolist()


def test_weightings_follow_their_definitions():
    corpus = ["the the the fjord", "the fjord", "the tango", "the tango"], [(60, 5), (60, 5), (-34, -58), (-34, -58)]
    assert weights(*corpus, "counts") == [3, 1]
    assert weights(*corpus, "binary") == [1, 1]
    assert weights(*corpus, "mean") == [0.75, 0.25]
    # "the" is everywhere. The other writer of "fjord" is on the spot, where chance puts 3 in 5, and 30 are imagined.
    fjord = np.log((1 / (3 / 5) + 30) / (1 + 30))
    tfidf = np.array([(1 + np.log(3)) * LEAST_CONCENTRATION**0.5, (1 + np.log(5 / 3)) * fjord**0.5])
    assert weights(*corpus, "tfidf") == pytest.approx(tfidf / np.linalg.norm(tfidf), abs=1e-6)
    assert weights(*corpus, "counts", max_features=1) == [1]


TEN_TOWNS = [(0, 36 * town) for town in range(10) for _ in range(20)]


def test_a_word_with_two_homes_is_local_and_a_scattered_rare_one_is_not():
    texts = ["the"] * len(TEN_TOWNS)
    for word, rows in {"one": range(10), "two": [*range(5), *range(100, 105)], "scattered": [0, 20, 40]}.items():
        for row in rows:
            texts[row] += f" {word}"
    one, two, scattered, the = concentrations("one two scattered the", vocabulary_of(texts, TEN_TOWNS))
    assert one > two > 0.4
    assert scattered == the == pytest.approx(LEAST_CONCENTRATION)


def test_repeating_a_word_does_not_make_it_local():
    """One person's word is taken to be like the rarest shared ones, however often they write it."""
    texts, writers = ["the"] * len(TEN_TOWNS), np.arange(len(TEN_TOWNS))
    texts[:10], writers[:10] = ["habit"] * 10, 0
    texts[20], texts[40:42], texts[60:70] = "once", ["pair"] * 2, ["shared"] * 10
    habit, once, pair, shared = concentrations("habit once pair shared", vocabulary_of(texts, TEN_TOWNS, writers))
    assert habit == once == pytest.approx(pair)
    assert shared > 2 * habit


@pytest.mark.parametrize("n_parts", [1, 7])
def test_a_common_word_s_documents_are_sampled_evenly_however_they_arrive(n_parts):
    texts, census = ["rare common" if row % 500 == 0 else "common" for row in range(5000)], Census(1)
    for rows in np.array_split(np.arange(len(texts), dtype=np.int32), n_parts):
        census.add(extract(tokenise([[texts[row] for row in rows]], current_alphabet()), recipe()), rows)
    _, usage = census.result()
    samples = dict(zip(usage.n_documents.tolist(), np.split(usage.document, usage.start[1:-1]), strict=True))
    assert samples[10].tolist() == list(range(0, 5000, 500))
    by_quarter = np.bincount(samples[5000] // 1250)
    assert by_quarter.tolist() == pytest.approx([SAMPLED_DOCUMENTS / 4] * 4, abs=2)
