"""A model's kinds of evidence working together: from texts to described candidates."""

from collections.abc import Callable, Iterator
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from geovw.blend.combiner import Candidates
from geovw.blend.scales import N_SCALES
from geovw.evidence.area import Area
from geovw.evidence.base import Evidence, Pool, Proposal, Query, SharedParts, Texts, kinds_in
from geovw.evidence.labels import SiteLabels
from geovw.evidence.region import Region
from geovw.evidence.sites import SiteRange, Sites
from geovw.features.alphabet import Alphabet
from geovw.features.tokens import tokenise
from geovw.features.typicality import typicality
from geovw.features.vocabulary import Vocabulary
from geovw.grids.tree import Tree
from geovw.runtime.store import load
from geovw.runtime.threads import available_cores, in_threads

DOCUMENTS_AT_ONCE = 256
# Where a corpus's texts name their places, one that names none is unlike them whatever its other words.
_UNNAMED_TYPICALITY = 0.5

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

    def propose(
        self, texts: Texts, region: Region | None = None, area: Area | None = None
    ) -> tuple[Query, dict[str, Proposal]]:
        tokens, proposals = tokenise(texts, self.alphabet), dict[str, Proposal]()
        query = Query(texts, tokens, self.vocabulary.bags(tokens), region or self.everywhere, area)
        for name, evidence in self.evidence.items():
            proposals[name] = evidence.propose(query, proposals)
        return query, proposals

    def candidates(self, texts: Texts, region: Region | None = None, area: Area | None = None) -> Candidates:
        return self.described(*self.propose(texts, region, area))

    def described(self, query: Query, proposals: dict[str, Proposal]) -> Candidates:
        site = np.concatenate([proposal.site for proposal in proposals.values()], axis=1)
        (n_documents, n_slots), own_slots, first = site.shape, [], 0
        offset_km = np.zeros((n_documents, n_slots, 3), np.float32)
        standalone_mass = np.zeros((n_documents, N_SCALES, n_slots), np.float32)
        pick_slot = np.empty((n_documents, len(proposals)), np.int64)
        for kind, proposal in enumerate(proposals.values()):
            own = slice(first, first + proposal.site.shape[1])
            own_slots.append(own)
            first, pick_slot[:, kind] = own.stop, own.start + proposal.best_slot
            if proposal.offset_km is not None:
                offset_km[:, own] = proposal.offset_km
            if proposal.standalone_mass is not None:
                standalone_mass[:, :, own] = proposal.standalone_mass
        pool = Pool(site, (self.sites.xyz_km.take(site, axis=0) + offset_km).transpose(0, 2, 1).copy())
        evidence = np.zeros((n_documents, len(self.columns) + 1, n_slots), np.float32)
        evidence[:, -1], unfilled = 1, evidence.transpose(1, 0, 2)
        for (name, its_evidence), own in zip(self.evidence.items(), own_slots, strict=True):
            its_evidence.add_columns(query, proposals[name], pool, own, unfilled[: len(its_evidence.columns)])
            unfilled = unfilled[len(its_evidence.columns) :]
        strength = np.concatenate([proposal.strength for proposal in proposals.values()], axis=1)
        picks = np.arange(n_documents)[:, None], pick_slot
        return Candidates(
            site=site,
            offset_km=offset_km,
            xyz_km=pool.xyz_km,
            width_km=np.concatenate([proposal.width_km for proposal in proposals.values()], axis=1),
            standalone_mass=standalone_mass,
            evidence=evidence,
            pick_slot=pick_slot,
            pick_strength=np.where(site[picks] >= 0, strength[picks], -np.inf),
            typicality=typicality(query.bags) * (_UNNAMED_TYPICALITY + standalone_mass.sum(axis=(1, 2))),
            unknown_share=query.bags.unknown_share,
            blank=query.tokens.blank,
        )


def in_batches(work: Callable[[Texts], Rows], texts: Texts, threads: int | None) -> Rows:
    """Apply `work` to a few documents at a time, and join its named tuples of arrays that have a row a document."""
    if len(texts[0]) <= DOCUMENTS_AT_ONCE:
        return work(texts)
    return joined(list(in_threads(work, batches_of(texts), threads or available_cores())))


def batches_of(texts: Texts) -> Iterator[Texts]:
    for first in range(0, len(texts[0]), DOCUMENTS_AT_ONCE):
        yield [column[first : first + DOCUMENTS_AT_ONCE] for column in texts]


def joined(parts: list[Rows]) -> Rows:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))
