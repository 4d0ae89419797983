"""Counting the training documents' features: in how many documents, by how many users, and how close together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geovw.features.alphabet import current_alphabet
from geovw.features.extract import USER, Hashed, Recipe, extract, find_slot, kinds_of
from geovw.features.tokens import tokenise
from geovw.features.vocabulary import N_DOCUMENTS
from geovw.runtime.compiled import subroutine, table_size


class _Table(NamedTuple):
    slots: np.ndarray
    key: np.ndarray
    sums: np.ndarray
    """For each feature: the sum of its documents' unit vectors, then their number."""
    users: np.ndarray
    """The first few distinct users of each feature; -1 marks room for more."""


def mention_keys(handles: Sequence[str], n_fields: int) -> np.ndarray:
    """The keys that mentions of these accounts have, in any field."""
    mentions, off = [f"@{handle.removeprefix('@')}" for handle in handles], np.zeros(n_fields, bool)
    tokens = tokenise([mentions] * n_fields, current_alphabet())
    keys = extract(tokens, Recipe(off, off, words=False, mentions=True)).key
    return keys[kinds_of(keys) == USER]


class Census:
    """Grows with the number of distinct features, not with the number of documents."""

    def __init__(self, min_users: int, withheld: np.ndarray | None = None) -> None:
        """Features whose keys are `withheld` are left out, however many wrote them."""
        self._n, self._withheld = 0, np.zeros(0, np.uint64) if withheld is None else withheld
        self._table = self._allocate(0, min_users)

    @staticmethod
    def _allocate(capacity: int, min_users: int) -> _Table:
        return _Table(
            np.full(table_size(capacity), -1, np.int32),
            np.empty(capacity, np.uint64),
            np.zeros((capacity, N_DOCUMENTS + 1)),
            np.empty((capacity, min_users), np.int32),
        )

    def add(self, hashed: Hashed, vectors: np.ndarray, users: np.ndarray) -> None:
        """Count some documents, given each one's unit vector and the number of its user (-1 for nobody)."""
        if self._n + len(hashed.key) > len(self._table.key):
            old, self._table = self._table, self._allocate(2 * self._n + len(hashed.key), self._table.users.shape[1])
            for new_array, old_array in zip(self._table[1:], old[1:], strict=True):
                new_array[: self._n] = old_array[: self._n]
            _reindex(self._table, self._n)
        self._n = _add(self._table, self._n, hashed, vectors, users)

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """The ascending keys of the features that enough users wrote, and their `(n, 4)` sums."""
        enough = np.flatnonzero(self._table.users[: self._n, -1] >= 0)
        enough = enough[~np.isin(self._table.key[enough], self._withheld)]
        order = enough[np.argsort(self._table.key[enough])]
        return self._table.key[order], self._table.sums[order]


@subroutine
def _reindex(table: _Table, n: int) -> None:
    for feature in range(n):
        table.slots[find_slot(table.slots, table.key, table.key[feature])] = feature


@subroutine
def _add(table: _Table, n: int, hashed: Hashed, vectors: np.ndarray, document_users: np.ndarray) -> int:
    slots, keys, sums, users = table
    for document in range(len(vectors)):
        user = document_users[document]
        for key in hashed.key[hashed.start[document] : hashed.start[document + 1]]:
            slot = find_slot(slots, keys, key)
            if slots[slot] < 0:
                slots[slot], keys[n] = n, key
                users[n, :] = -1
                n += 1
            feature = slots[slot]
            for axis in range(vectors.shape[1]):
                sums[feature, axis] += vectors[document, axis]
            sums[feature, N_DOCUMENTS] += 1
            for place in range(users.shape[1]):
                if users[feature, place] < 0:
                    users[feature, place] = user
                if users[feature, place] == user:
                    break
    return n
