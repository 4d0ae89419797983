"""How much a text is like those that a vocabulary was made from."""

import numpy as np

from geovw.features.vocabulary import Bags
from geovw.runtime.compiled import kernel

# A kind of text shows most in how it begins.
_LEAD_FEATURES = 12


@kernel
def typicality(bags: Bags) -> np.ndarray:
    """For each document: how common its features are in the corpus, among its first few times among all of them.

    With s a feature's share of the training documents, that is (sum of s over the lead) (sum of s) / sqrt(features).
    """
    out = np.empty(len(bags.unknown_share))
    for document in range(len(out)):
        first, last = bags.start[document], bags.start[document + 1]
        lead = total = 0.0
        for entry in range(first, last):
            share = np.exp(1 - bags.idf[entry])
            total += share
            lead += share if entry < first + _LEAD_FEATURES else 0
        out[document] = lead * total * np.sqrt((1 - bags.unknown_share[document]) / (1 + last - first))
    return out
