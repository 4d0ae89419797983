"""Naive Bayes, KL divergence and the information gain ratio, against the paper's formulas written out plainly."""

from collections import Counter
from math import log

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import geovw
from geovw.features.tokens import tokenise
from geovw.training.counts import information_gain_ratio
from tests.world import run_here

# Cells of a uniform grid are numbered from south to north.
CELLS = {
    (-30.5, 10.5): ["sun sun sea", "sun sand the", "the sea"],
    (10.5, 10.5): ["rain the the", "rain sea"],
    (60.5, 10.5): ["snow snow snow the rain"],
}
SMOOTHING, QUERY = 4, "sea rain rain the"


@pytest.fixture
def corpus(tmp_path):
    rows = [(text, *point, "train") for point, texts in CELLS.items() for text in texts] + [("sun", -30, 10, "dev")]
    pd.DataFrame(rows, columns=["text", "lat", "lon", "split"]).to_csv(tmp_path / "cells.csv", index=False)
    return tmp_path / "cells.csv"


def scores(corpus, preset, query=QUERY, **settings):
    """Each cell's score, less the first's."""
    result = run_here(corpus.parent, corpus, preset, grid="uniform", size=1, smoothing=SMOOTHING, **settings)
    locator = geovw.load(result / "model").locator
    bags = locator.vocabulary.bags(tokenise([[query]], locator.alphabet))
    (values,) = locator.ranker.scores(bags, locator.tree.leaves[None])
    return values - values[0]


def smoothed(counts, overall):
    return {w: (counts[w] + SMOOTHING * n / overall.total()) / (counts.total() + SMOOTHING) for w, n in overall.items()}


def language_models(words_of=str.split):
    counts = [Counter(word for text in texts for word in words_of(text)) for texts in CELLS.values()]
    overall = sum(counts, Counter())
    return [smoothed(cell, overall) for cell in counts], overall


@pytest.mark.parametrize("prior", ["uniform", "documents"])
@pytest.mark.parametrize("frequency", ["term", "user"])
def test_naive_bayes_equals_its_formula(corpus, prior, frequency):
    models, _ = language_models(str.split if frequency == "term" else lambda text: set(text.split()))
    expected = np.array([sum(log(model[word]) for word in QUERY.split()) for model in models])
    expected += np.log([len(texts) for texts in CELLS.values()]) * (prior == "documents")
    assert scores(corpus, "nb", prior=prior, frequency=frequency) == pytest.approx(expected - expected[0], abs=1e-4)


def test_kl_divergence_equals_its_formula(corpus):
    (models, overall), query = language_models(), Counter(QUERY.split())
    document = smoothed(query, overall)
    divergence = np.array([sum(document[w] * log(document[w] / model[w]) for w in query) for model in models])
    expected = (divergence[0] - divergence) * (query.total() + SMOOTHING)
    assert scores(corpus, "kl") == pytest.approx(expected, abs=1e-4)


def entropy(counts):
    shares = counts[counts > 0] / counts.sum()
    return -(shares * np.log(shares)).sum()


@pytest.mark.parametrize("seed", range(5))
def test_information_gain_ratio_equals_its_formula(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(0, 9, (6, 4)) * (random.random((6, 4)) < 0.6) + np.eye(6, 4) + np.eye(6, 4, -2)
    cells, expected = counts.sum(axis=0), []
    for word in counts:
        share = word.sum() / cells.sum()
        gain = entropy(cells) - share * entropy(word) - (1 - share) * entropy(cells - word)
        expected.append(gain / entropy(np.array([share, 1 - share])))
    assert information_gain_ratio(csr_array(counts)) == pytest.approx(expected)


def test_the_cutoff_drops_the_word_that_is_everywhere(corpus):
    assert scores(corpus, "igr", "the", cutoff=80, min_count=1) == pytest.approx([0, 0, 0], abs=1e-4)
    assert scores(corpus, "igr", "snow", cutoff=80, min_count=1).argmax() == 2
