"""How much a text is like those that a vocabulary was made from."""

import numpy as np

from geovw.features.extract import BIGRAM, FIELD_BITS
from geovw.features.vocabulary import Bags
from geovw.runtime.compiled import kernel

# A kind of text shows most in how it begins.
_LEAD_WORDS = 12


@kernel
def typicality(bags: Bags) -> np.ndarray:
    """For each document: how common its words are in the corpus, among its first few times among all of them.

    With s a word's share of the training documents, that is (sum of s over the lead) (sum of s) / sqrt(words).
    """
    out = np.empty(len(bags.unknown_share))
    for document in range(len(out)):
        lead, total, n_words = 0.0, 0.0, 0
        for entry in range(bags.start[document], bags.start[document + 1]):
            if bags.label[entry] >> FIELD_BITS < BIGRAM:
                share, n_words = np.exp(1 - bags.idf[entry]), n_words + 1
                total += share
                lead += share if n_words <= _LEAD_WORDS else 0
        out[document] = lead * total * np.sqrt((1 - bags.unknown_share[document]) / (1 + n_words))
    return out
