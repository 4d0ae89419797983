"""Looking inside models and their work folders. No other part of the report knows how those are laid out."""

from typing import NamedTuple

import numpy as np

from geovw.features.extract import MAX_FIELDS, PAIR, USER, WORD, extract, kinds_of, word_keys
from geovw.features.keys import find_all
from geovw.features.tokens import UNSPACED, Tokens, tokenise
from geovw.grids.boxes import Boxes
from geovw.grids.tree import Tree
from geovw.model.model import Model
from geovw.pipeline.job import Job
from geovw.runtime.store import load
from geovw.training.parameters import Weights


class Grid(NamedTuple):
    """A model's cells. The arrays have a row a node."""

    tree: Tree
    degrees: np.ndarray
    boxes: np.ndarray | None
    """South, west, north and east, where cells are rectangles."""

    def ancestors(self, nodes: np.ndarray, level: int) -> np.ndarray:
        """The cell of a level that holds each node, or the node itself if it is no deeper."""
        for _ in range(level, self.tree.level[-1]):
            nodes = np.where(self.tree.level[nodes] > level, self.tree.parent[nodes], nodes)
        return nodes


def grid_of(model: Model) -> Grid:
    tree, boxes = model.locator.tree, load(model.arrays, "boxes", Boxes).degrees
    return Grid(tree, model.locator.sites.degrees(slice(len(tree.parent))), None if np.isnan(boxes).any() else boxes)


def knows_mentions(job: Job) -> bool:
    return bool((kinds_of(job.vocabulary.keys.hashes) == USER).any())


def _are_words(keys: np.ndarray) -> np.ndarray:
    """Words of the text itself, as against mentions, numbers, character n-grams and metadata."""
    return np.isin(kinds_of(keys), (WORD, PAIR)) & (keys % MAX_FIELDS == 0)


def root_weights(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The features that are words, and their `(words, first-level cells)` weights."""
    weights, n_cells = load(model.arrays, "weights", Weights), model.locator.tree.n_children[0]
    features = weights.feature[: weights.first_row[1]][:-1]
    wanted = _are_words(model.locator.vocabulary.keys.hashes[features])
    matrix = weights.weight[weights.offset[0] : weights.offset[1]].reshape(-1, n_cells)
    return features[wanted], matrix[wanted] * weights.scale[0]


def words_by_gain(job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The words that pass the paper's filter, best first, and their information gain ratios."""
    from geovw.training.counts import Counts, information_gain_ratio, rank_by_gain

    keys = job.vocabulary.keys.hashes
    counts = load(job.folder("counts"), "counts", Counts).matrix(len(job.grid[0].parent))
    ranked = rank_by_gain(counts, keys, job.settings.min_count)
    if not len(ranked):
        return ranked, np.zeros(0)
    wanted = _are_words(keys[ranked])
    return ranked[wanted], information_gain_ratio(counts[ranked])[wanted]


def spell(job: Job, model: Model, features: np.ndarray) -> dict[int, str]:
    """Find hashed words again in the training text. Only the vocabulary's are found, so its `min_users` holds."""
    keys, spellings = job.vocabulary.keys, dict[int, str]()
    wants_pairs = (kinds_of(keys.hashes[features]) == PAIR).any()

    def search(tokens: Tokens) -> dict[int, str]:
        found, first = np.unique(find_all(keys, word_keys(tokens)), return_index=True)
        wanted = np.isin(found, features)
        words = dict(zip(found[wanted].tolist(), map(tokens.spell, tokens.word[first[wanted]]), strict=True))
        return words | (_spell_pairs(tokens, model) if wants_pairs else {})

    for _, words in job.each_part(job.rows("train"), search):
        spellings |= {feature: words[feature] for feature in features.tolist() if feature in words}
        if len(spellings) == len(np.unique(features)):
            break
    return spellings


def _spell_pairs(tokens: Tokens, model: Model) -> dict[int, str]:
    """In a script without spaces, two adjacent characters stand in for a word."""
    first = np.flatnonzero(tokens.flags[:-1] & tokens.flags[1:] & UNSPACED)
    pairs = np.unique(np.column_stack([tokens.word[first], tokens.word[first + 1]]), axis=0)
    texts, vocabulary = [tokens.spell(left) + tokens.spell(right) for left, right in pairs], model.locator.vocabulary
    hashed = extract(tokenise([texts], model.locator.alphabet), vocabulary.recipe)
    entries = np.flatnonzero(kinds_of(hashed.key) == PAIR)
    owners = np.searchsorted(hashed.start, entries, side="right") - 1
    features = find_all(vocabulary.keys, hashed.key[entries]).tolist()
    return {feature: texts[owner] for feature, owner in zip(features, owners, strict=True)}
