"""The softmax over averaged embeddings, which the `fujixerox` preset uses."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import geovw
from geovw.features.tokens import tokenise
from tests.world import TOWNS, documents, run_here


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """Only the field tells where a document is from, and the text names another town in the same words."""
    folder, rows = tmp_path_factory.mktemp("embedded"), documents(1200)
    rows["user_location"], rows["text"] = rows.text, rows.text.sample(frac=1, random_state=0).tolist()
    rows.to_csv(folder / "rows.csv", index=False)
    return geovw.load(run_here(folder, "rows.csv", "fujixerox", bigrams=False) / "model")


def test_each_field_has_its_own_embeddings(embedded):
    asked = pd.DataFrame({"text": ["tango steak"], "user_location": ["sushi shrine"]})
    assert embedded.predict(asked).lon[0] == pytest.approx(TOWNS["Kyoto"][1], abs=1)
    assert embedded.metrics["test"]["acc161"] > 80


def test_the_probabilities_are_a_softmax_of_the_fields_mean_embeddings(embedded):
    locator, model = embedded.locator, embedded.locator.ranker.model

    def mean_embedding(words, field):
        columns = [[word if number == field else "" for word in words] for number in range(2)]
        return model.embedding[locator.vocabulary.bags(tokenise(columns, locator.alphabet)).feature].mean(axis=0)

    hidden = np.concatenate([mean_embedding(["tango", "rain", "rain"], 0), mean_embedding(["sushi", "fjord"], 1)])
    found = embedded.cell_probabilities(pd.DataFrame({"text": ["tango rain rain"], "user_location": ["sushi fjord"]}))
    np.testing.assert_allclose(found.toarray()[0], softmax(model.weight @ hidden + model.bias), atol=1e-3)


def test_an_answer_keeps_to_a_region_and_is_explained(embedded):
    asked = pd.DataFrame({"text": ["rain"], "user_location": ["sushi shrine today"]})
    assert embedded.predict(asked, within="NO").country[0] == "NO"
    assert "sushi" in str(embedded.predict(asked, explain=True).iloc[0].tolist())
