"""Evidence from who mentions whom. The graph is about people, so it is given at prediction time and never stored."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from geovw.blend.scales import AROUND, AT, WIDE
from geovw.evidence.base import Evidence, Pool, Proposal, Query, SharedParts, Training, support
from geovw.evidence.sites import OwnSites
from geovw.features.extract import USER, Recipe, extract, kinds_of
from geovw.features.keys import Keys, find_all, index_keys
from geovw.features.tokens import Tokens, tokenise
from geovw.geo.sphere import nearest
from geovw.runtime.compiled import numbered
from geovw.runtime.store import load, save

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_COLUMNS = {"is_linked": -1.0, "link_strength": 2.0, "links_near": 2.0}
COLUMN = numbered(_COLUMNS)


class GraphConstants(NamedTuple):
    n_slots: int = 4
    n_rounds: int = 3
    celebrity_documents: int = 50
    """An account that more documents mention links people who have nothing to do with each other."""
    least_share: float = 0.02
    """Smaller beliefs are dropped, which keeps them sparse."""


class Graph(NamedTuple):
    accounts: Keys
    leaves: "csr_array"
    """`(accounts, nodes)`: where each account seems to be."""


def _mentioned(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a document and the key of an account that its text mentions."""
    off = np.zeros(1, bool)
    text = tokens._replace(start=tokens.start[:, :1].copy(), stop=tokens.stop[:, :1].copy())
    hashed = extract(text, Recipe(off, off, words=False, mentions=True))
    is_account = kinds_of(hashed.key) == USER
    return np.repeat(np.arange(len(tokens.start)), np.diff(hashed.start))[is_account], hashed.key[is_account]


def _propagate(parts: Iterable[tuple[Tokens, np.ndarray]], n_nodes: int, constants: GraphConstants) -> Graph:
    """Spread known leaves (-1 where unknown) from documents to the accounts they mention and back, a few times."""
    from scipy.sparse import csr_array, diags_array

    documents, keys, leaves, n_documents = [], [], [], 0
    for tokens, its_leaves in parts:
        its_documents, its_keys = _mentioned(tokens)
        documents.append(its_documents + n_documents)
        keys.append(its_keys)
        leaves.append(its_leaves)
        n_documents += len(its_leaves)
    accounts, account, degree = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    leaf = np.concatenate(leaves)
    ordinary = degree[account] <= constants.celebrity_documents
    edges = (np.concatenate(documents)[ordinary], account[ordinary])
    links = csr_array((np.ones(len(edges[0])), edges), shape=(n_documents, len(accounts)))
    known = np.flatnonzero(leaf >= 0)
    seeds = beliefs = csr_array((np.ones(len(known)), (known, leaf[known])), shape=(n_documents, n_nodes))

    def averaged(links: csr_array, beliefs: csr_array) -> csr_array:
        totals = links @ beliefs
        # One phantom neighbour from nowhere makes a belief that rests on few links a weak one.
        shares = csr_array(diags_array(1 / (totals.sum(axis=1) + 1)) @ totals)
        return csr_array(shares * (shares >= constants.least_share))

    for _ in range(constants.n_rounds):
        of_accounts = averaged(links.T, beliefs)
        beliefs = seeds + averaged(diags_array((leaf < 0).astype(float)) @ links, of_accounts)
    return Graph(index_keys(accounts), of_accounts)


class MentionGraph(Evidence):
    columns = _COLUMNS
    graph: Graph | None = None

    @classmethod
    def learn(cls, training: Training, folder: Path) -> OwnSites:
        save(folder, "graph", GraphConstants())
        return OwnSites()

    def __init__(self, parts: SharedParts, own_sites: slice) -> None:
        super().__init__(parts, own_sites)
        self.constants = load(parts.folder, "graph", GraphConstants)

    def for_tuning(self, training: Training) -> "MentionGraph":
        return self.given(training.training_posts())

    def given(self, posts: Iterable[Mapping[str, Sequence[Any]]]) -> "MentionGraph":
        """A post links its author's `screen_name`, the account in `reply_to` and those that its text mentions."""
        other = copy(self)
        other.graph = _propagate(map(self._located, posts), len(self.parts.tree.parent), self.constants)
        return other

    def _located(self, batch: Mapping[str, Sequence[Any]]) -> tuple[Tokens, np.ndarray]:
        texts = [text if isinstance(text, str) else "" for text in batch["text"]]
        for name in {"screen_name", "reply_to"} & set(batch):
            pairs = zip(texts, batch[name], strict=True)
            texts = [f"{text} @{who}" if isinstance(who, str) else text for text, who in pairs]
        degrees, all_leaves = np.array([batch["lat"], batch["lon"]], float).T, self.parts.tree.leaves
        known, leaves = np.isfinite(degrees).all(axis=1), np.full(len(texts), -1)
        leaves[known] = all_leaves[nearest(degrees[known], self.sites.degrees(all_leaves))]
        return tokenise([texts], self.parts.alphabet), leaves

    def propose(self, query: Query, earlier: dict[str, Proposal]) -> Proposal:
        shape = (len(query.tokens.start), self.constants.n_slots)
        site, strength = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
        if self.graph:
            from scipy.sparse import csr_array

            document, key = _mentioned(query.tokens)
            account = find_all(self.graph.accounts, key)
            edges = (document[account >= 0], account[account >= 0])
            links = csr_array((np.ones(len(edges[0])), edges), shape=(shape[0], self.graph.leaves.shape[0]))
            votes = (links @ self.graph.leaves).tocoo()
            order = np.lexsort((votes.col, -votes.data, votes.row))
            order = order[query.region.has_node[votes.col[order]]]
            rank = np.arange(len(order)) - np.searchsorted(votes.row[order], votes.row[order])
            has_slot = rank < self.constants.n_slots
            order, rank = order[has_slot], rank[has_slot]
            site[votes.row[order], rank] = query.region.node_site[votes.col[order]]
            strength[votes.row[order], rank] = np.log1p(votes.data[order])
        return Proposal(site, np.full(shape, self.sites.scales_km[AT], np.float32), strength)

    def add_columns(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        out[COLUMN.is_linked, :, own], out[COLUMN.link_strength, :, own] = 1, proposal.strength
        reach_km = self.sites.scales_km[AROUND:WIDE]
        (out[COLUMN.links_near],) = support(pool.xyz_km, self.sites.xyz_km, proposal.site, proposal.strength, reach_km)
