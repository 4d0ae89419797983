"""Counting the training documents' features: in how many documents, by how many users, and in which."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from geovw.features.alphabet import current_alphabet
from geovw.features.concentration import Usage
from geovw.features.extract import USER, Hashed, Recipe, extract, find_slot, kinds_of
from geovw.features.tokens import tokenise
from geovw.runtime.compiled import inner, kernel, subroutine, table_size

# About this many of a common feature's documents stand for where it is used.
SAMPLED_DOCUMENTS = 64
# Its multiples' fractions are spread evenly, however the corpus is sorted.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class _Table(NamedTuple):
    slots: np.ndarray
    key: np.ndarray
    n_documents: np.ndarray
    users: np.ndarray
    """The first few distinct users of each feature; -1 marks room for more."""


class _Sample(NamedTuple):
    """Pairs of a feature and a document that has it."""

    feature: np.ndarray
    document: np.ndarray


def mention_keys(handles: Sequence[str], n_fields: int) -> np.ndarray:
    """The keys that mentions of these accounts have, in any field."""
    mentions, off = [f"@{handle.removeprefix('@')}" for handle in handles], np.zeros(n_fields, bool)
    tokens = tokenise([mentions] * n_fields, current_alphabet())
    keys = extract(tokens, Recipe(off, off, words=False, mentions=True)).key
    return keys[kinds_of(keys) == USER]


class Census:
    """Grows with the number of distinct features, and with the logarithm of how common each is."""

    def __init__(self, min_users: int, withheld: np.ndarray | None = None) -> None:
        """Features whose keys are `withheld` are left out, however many wrote them."""
        self._n, self._withheld = 0, np.zeros(0, np.uint64) if withheld is None else withheld
        self._table, self._n_documents, self._samples = self._allocate(0, min_users), 0, list[_Sample]()

    @staticmethod
    def _allocate(capacity: int, min_users: int) -> _Table:
        return _Table(
            np.full(table_size(capacity), -1, np.int32),
            np.empty(capacity, np.uint64),
            np.zeros(capacity, np.int32),
            np.empty((capacity, min_users), np.int32),
        )

    def add(self, hashed: Hashed, users: np.ndarray) -> None:
        """Count the next documents, given the number of each one's user (-1 for nobody)."""
        if self._n + len(hashed.key) > len(self._table.key):
            old, self._table = self._table, self._allocate(2 * self._n + len(hashed.key), self._table.users.shape[1])
            for new_array, old_array in zip(self._table[1:], old[1:], strict=True):
                new_array[: self._n] = old_array[: self._n]
            _reindex(self._table, self._n)
        self._n, sample = _add(self._table, self._n, hashed, self._n_documents, users)
        self._n_documents += len(users)
        self._samples.append(sample)

    def result(self) -> tuple[np.ndarray, Usage]:
        """The ascending keys of the features that enough users wrote, and their documents."""
        table = self._table
        enough = np.flatnonzero(table.users[: self._n, -1] >= 0)
        enough = enough[~np.isin(table.key[enough], self._withheld)]
        order = enough[np.argsort(table.key[enough])]
        rank = np.full(self._n, -1, np.int32)
        rank[order] = np.arange(len(order))
        features, documents = map(np.concatenate, zip(*(self._kept(each, rank) for each in self._samples), strict=True))
        sampled = csr_array((np.ones(len(features), bool), (features, documents)), (len(order), self._n_documents))
        return table.key[order], Usage(table.n_documents[order], sampled.indptr.astype(np.int64), sampled.indices)

    def _kept(self, sample: _Sample, rank: np.ndarray) -> _Sample:
        features = rank[sample.feature]
        kept = (features >= 0) & _is_sampled(sample.document, self._table.n_documents[sample.feature])
        return _Sample(features[kept], sample.document[kept])


@subroutine
def _reindex(table: _Table, n: int) -> None:
    for feature in range(n):
        table.slots[find_slot(table.slots, table.key, table.key[feature])] = feature


@inner
def _is_sampled(document: Any, n_documents: Any) -> Any:
    """For a feature of so many documents. One that fails this while they are being counted fails it in the end."""
    multiple = document * _GOLDEN_RATIO
    return (multiple - np.floor(multiple)) * n_documents < SAMPLED_DOCUMENTS


@kernel
def _add(table: _Table, n: int, hashed: Hashed, first_document: int, document_users: np.ndarray) -> tuple[int, _Sample]:
    slots, keys, n_documents, users = table
    features, documents, n_sampled = np.empty(len(hashed.key), np.int32), np.empty(len(hashed.key), np.int32), 0
    for document, user in enumerate(document_users):
        for entry in range(hashed.start[document], hashed.start[document + 1]):
            slot = find_slot(slots, keys, hashed.key[entry])
            if slots[slot] < 0:
                slots[slot], keys[n] = n, hashed.key[entry]
                for place in range(users.shape[1]):
                    users[n, place] = -1
                n += 1
            feature = slots[slot]
            n_documents[feature] += 1
            features[n_sampled], documents[n_sampled] = feature, first_document + document
            n_sampled += _is_sampled(first_document + document, n_documents[feature])
            for place in range(users.shape[1]):
                if users[feature, place] < 0:
                    users[feature, place] = user
                if users[feature, place] == user:
                    break
    return n, _Sample(features[:n_sampled].copy(), documents[:n_sampled].copy())
