"""A model's kinds of evidence working together: from texts to described candidates."""

from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from geovw.blend.combiner import Candidates
from geovw.evidence.base import Evidence, Pool, Proposal, Query, SharedParts, Texts, kinds_in
from geovw.evidence.labels import SiteLabels
from geovw.evidence.region import Region
from geovw.evidence.sites import SiteRange, Sites
from geovw.features.alphabet import Alphabet
from geovw.features.tokens import tokenise
from geovw.features.vocabulary import Vocabulary
from geovw.grids.tree import Tree
from geovw.runtime.store import load
from geovw.runtime.threads import available_cores, in_threads

DOCUMENTS_AT_ONCE = 256

Rows = TypeVar("Rows", bound=tuple)


class Locator:
    """Holds nothing that changes, so any number of threads may use one."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.alphabet, self.vocabulary = load(folder, "alphabet", Alphabet), Vocabulary.open(folder)
        self.tree, self.sites = load(folder, "tree", Tree), load(folder, "sites", Sites)
        self.labels, self.everywhere = load(folder, "labels", SiteLabels), Region.everywhere(self.sites, self.tree)
        parts = SharedParts(folder, settings, self.alphabet, self.vocabulary, self.tree, self.sites)
        self.evidence: dict[str, Any] = {
            name: kind(parts, slice(*load(folder, f"{name}-sites", SiteRange)))
            for name, kind in kinds_in(settings["evidence"]).items()
        }
        self.ranker = self.evidence["cells"].ranker
        self.columns = {
            f"{name}.{column}": weight
            for name, kind in self.evidence.items()
            for column, weight in kind.columns.items()
        }

    def using(self, evidence: dict[str, Evidence]) -> "Locator":
        other = copy(self)
        other.evidence = self.evidence | evidence
        return other

    def propose(self, texts: Texts, region: Region | None = None) -> tuple[Query, dict[str, Proposal]]:
        tokens, proposals = tokenise(texts, self.alphabet), dict[str, Proposal]()
        query = Query(texts, tokens, self.vocabulary.bags(tokens), region or self.everywhere)
        for name, evidence in self.evidence.items():
            proposals[name] = evidence.propose(query, proposals)
        return query, proposals

    def candidates(self, texts: Texts, region: Region | None = None) -> Candidates:
        query, proposals = self.propose(texts, region)
        site = np.concatenate([proposal.site for proposal in proposals.values()], axis=1)
        width_km = np.concatenate([proposal.width_km for proposal in proposals.values()], axis=1)
        pool = Pool(site, self.sites.xyz_km.take(site, axis=0).transpose(0, 2, 1).copy())
        described = np.zeros((len(site), len(self.columns) + 1, site.shape[1]), np.float32)
        described[:, -1] = 1
        by_column, first_slots, slot = described.transpose(1, 0, 2), [], 0
        for name, evidence in self.evidence.items():
            own, n_columns = slice(slot, slot + proposals[name].site.shape[1]), len(evidence.columns)
            evidence.add_columns(query, proposals[name], pool, own, by_column[:n_columns])
            first_slots.append(slot)
            by_column, slot = by_column[n_columns:], own.stop
        pick_slot = np.array([first_slots]).repeat(len(site), axis=0)
        pick_strength = np.concatenate([proposal.strength[:, :1] for proposal in proposals.values()], axis=1)
        pick_strength[site.take(first_slots, axis=1) < 0] = -np.inf
        unknown_share, blank = query.bags.unknown_share, query.tokens.blank
        return Candidates(site, pool.xyz_km, width_km, described, pick_slot, pick_strength, unknown_share, blank)


def in_batches(work: Callable[[Texts], Rows], texts: Texts, threads: int | None) -> Rows:
    """Apply `work` to a few documents at a time, and join its named tuples of arrays that have a row a document."""
    if len(texts[0]) <= DOCUMENTS_AT_ONCE:
        return work(texts)
    starts = range(0, len(texts[0]), DOCUMENTS_AT_ONCE)
    batches = ([column[first : first + DOCUMENTS_AT_ONCE] for column in texts] for first in starts)
    return joined(list(in_threads(work, batches, threads or available_cores())))


def joined(parts: list[Rows]) -> Rows:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))
