"""Word counts for each cell, and what the paper's baselines make of them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from geovw.features.extract import PAIR, TAG, USER, WORD, kinds_of
from geovw.features.vocabulary import Bags
from geovw.grids.tree import Tree
from geovw.settings import Settings
from geovw.training.parameters import LanguageModels


class Counts(NamedTuple):
    """A sparse `(features, nodes)` matrix."""

    start: np.ndarray
    cell: np.ndarray
    times: np.ndarray

    def matrix(self, n_nodes: int) -> csr_array:
        return csr_array((self.times, self.cell, self.start), shape=(len(self.start) - 1, n_nodes))


def count_words(
    parts: Iterable[tuple[slice, Bags]], leaf: np.ndarray, users: np.ndarray | None, n_features: int, n_nodes: int
) -> Counts:
    """Count occurrences, or with `users` the distinct users of each word, from bags and their training rows."""
    group, group_leaf = leaf, np.arange(n_nodes)
    if users is not None:
        pairs, group = np.unique(users.astype(np.int64) * n_nodes + leaf, return_inverse=True)
        group_leaf = pairs % n_nodes
    # Sums are merged like a binary counter, so that time is not quadratic in the number of parts.
    sums: list[csr_array] = []
    for rows, bags in parts:
        groups = np.repeat(group[rows], np.diff(bags.start))
        sums.append(csr_array((bags.times, (groups, bags.feature)), shape=(len(group_leaf), n_features)))
        while len(sums) > 1 and sums[-2].nnz < 2 * sums[-1].nnz:
            sums.append(sums.pop() + sums.pop())
    total = sum(sums[1:], sums[0]).tocoo()
    times = total.data if users is None else np.ones_like(total.data)
    counts = csr_array((times, (total.col, group_leaf[total.row])), shape=(n_features, n_nodes))
    return Counts(counts.indptr.astype(np.int64), counts.indices.astype(np.uint32), counts.data)


def information_gain_ratio(counts: csr_array) -> np.ndarray:
    """For each row: what a token's being this word tells about its cell, over the word's own binary entropy."""
    counts = counts.astype(np.float64)
    total, cell_sizes, word_sizes = counts.sum(), counts.sum(axis=0), counts.sum(axis=1)
    sizes = cell_sizes[counts.indices]
    # Cells without the word cancel out of H(cell) + H(word) - H(cell, word).
    terms = entr(counts.data / total) + entr((sizes - counts.data) / total) - entr(sizes / total)
    word_given_cell = csr_array((terms, counts.indices, counts.indptr), shape=counts.shape).sum(axis=1)
    entropy = entr(word_sizes / total) + entr(1 - word_sizes / total)
    return np.divide(entropy - word_given_cell, entropy, out=np.zeros_like(entropy), where=entropy > 0)


def rank_by_gain(counts: csr_array, keys: np.ndarray, min_count: int) -> np.ndarray:
    """The features that pass the paper's word filter, best first by information gain ratio."""
    passing = np.flatnonzero(np.isin(kinds_of(keys), (WORD, PAIR)) & (counts.sum(axis=1) >= min_count))
    return passing[np.argsort(-information_gain_ratio(counts[passing]), kind="stable")] if len(passing) else passing


def select_features(counts: csr_array, keys: np.ndarray, is_place: np.ndarray, settings: Settings) -> np.ndarray:
    """A mask of the features that `cutoff` and `also_keep` let through."""
    kinds = kinds_of(keys)
    extra = {"places": is_place, "hashtags": kinds == TAG, "mentions": kinds == USER}
    keep = np.zeros(len(keys), bool)
    for name in settings.also_keep:
        keep |= extra[name] & (counts.sum(axis=1) >= settings.min_count)
    ranked = rank_by_gain(counts, keys, settings.min_count)
    keep[ranked[: int(np.ceil(len(ranked) * (settings.cutoff or 100) / 100))]] = True
    return keep


def language_models(counts: csr_array, tree: Tree, settings: Settings) -> LanguageModels:
    word_sizes, cell_sizes = counts.sum(axis=1, dtype=np.float64), counts.sum(axis=0, dtype=np.float64)
    pseudo_count = settings.smoothing * word_sizes / max(word_sizes.sum(), 1)
    log_gain = np.log1p(counts.data / np.repeat(pseudo_count, np.diff(counts.indptr)))
    by_documents = settings.method == "nb" and settings.prior == "documents"
    # Even a uniform prior leans a hair toward full cells, so that a text with no known word goes to the fullest.
    log_prior = np.log(tree.n_documents) * (1 if by_documents else 1e-6)
    log_prior[0] = -np.inf
    return LanguageModels(
        counts.indptr.astype(np.int64),
        counts.indices.astype(np.uint32),
        log_gain.astype(np.float32),
        np.log(settings.smoothing / (cell_sizes + settings.smoothing)).astype(np.float32),
        log_prior.astype(np.float32),
        (pseudo_count * (settings.method == "kl")).astype(np.float32),
    )
