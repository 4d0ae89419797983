"""A model's parts working together: from tokens to candidates, and from candidates to answers."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from geovw.blend.calibration import Calibration, apply_calibration
from geovw.blend.cascade import Picks, Precision, settle
from geovw.blend.choose import Tables, choose, tabulate
from geovw.blend.mixture import Blend, masses, scale_preference
from geovw.evidence.base import Evidence, Pool, Proposal, Query
from geovw.evidence.cells import Cells, Hierarchy, Language
from geovw.evidence.gazetteer import Gazetteer
from geovw.evidence.graph import Graph, Mentions
from geovw.evidence.neighbours.similar import Neighbours
from geovw.evidence.neighbours.words import Index
from geovw.evidence.places import Places
from geovw.evidence.sites import Region, SiteLabels, Sites
from geovw.features.alphabet import Alphabet
from geovw.features.tokens import Tokens
from geovw.features.vectors import Weighting
from geovw.features.vocabulary import Vocabulary
from geovw.grids.tree import Tree
from geovw.runtime.store import load, save
from geovw.training.parameters import LanguageModels, Weights

DOCUMENTS_AT_ONCE = 256
# Any less would be shown as a chance of 0.
_LEAST_ALTERNATIVE = 0.00005


class Combiner(NamedTuple):
    """The parts of a model that are fitted on dev."""

    blend: Blend
    precision: Precision
    calibration: Calibration

    @classmethod
    def open(cls, folder: Path) -> "Combiner":
        blend, precision = load(folder, "blend", Blend), load(folder, "precision", Precision)
        return cls(blend, precision, load(folder, "calibration", Calibration))

    def write(self, folder: Path) -> None:
        for name, part in zip(self._fields, self, strict=True):
            save(folder, name, part)


class Examined(NamedTuple):
    """Some documents' candidates, and all that is known about them. Every array has a row a document."""

    site: np.ndarray
    xyz_km: np.ndarray
    evidence: np.ndarray
    preference: np.ndarray
    pick_slot: np.ndarray
    pick_strength: np.ndarray
    unknown_share: np.ndarray
    blank: np.ndarray

    @property
    def picks(self) -> Picks:
        return Picks(self.pick_slot, self.pick_strength)


class Answers(NamedTuple):
    site: np.ndarray
    """`(documents, answers)`: the answer, then alternatives. -1 for a blank document, or where there are no more."""
    confidence: np.ndarray
    radius_km: np.ndarray
    unknown_share: np.ndarray


class Locator:
    """Holds nothing that changes, so any number of threads may use one."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.combine, self.aim = settings["combine"], settings["aim"]
        self.alphabet, self.vocabulary = load(folder, "alphabet", Alphabet), Vocabulary.open(folder)
        self.tree, self.sites = load(folder, "tree", Tree), load(folder, "sites", Sites)
        self.labels, self.everywhere = load(folder, "labels", SiteLabels), Region.everywhere(self.sites)
        self.ranker: Hierarchy | Language
        if settings["method"] == "lr":
            weights, weighting = load(folder, "weights", Weights), load(folder, "weighting", Weighting)
            self.ranker = Hierarchy(self.tree, weights, weighting, settings["beam"])
        else:
            self.ranker = Language(self.tree, load(folder, "language", LanguageModels))
        self.evidence: dict[str, Evidence] = {"cells": Cells(self.ranker, self.sites, refined=self.combine != "cell")}
        if "neighbours" in settings["evidence"]:
            index, weighting = load(folder, "index", Index), load(folder, "similarity", Weighting)
            self.evidence["neighbours"] = Neighbours(index, weighting, self.sites, self.tree)
        if "places" in settings["evidence"]:
            self.evidence["places"] = Places(load(folder, "gazetteer", Gazetteer), self.vocabulary, self.sites)
        if "graph" in settings["evidence"]:
            self.evidence["graph"] = Mentions(None, self.sites)
        self.fixed_weights = [weight for evidence in self.evidence.values() for weight in evidence.columns.values()]

    def using(self, graph: Graph) -> "Locator":
        other = object.__new__(Locator)
        other.__dict__.update(self.__dict__, evidence=self.evidence | {"graph": Mentions(graph, self.sites)})
        return other

    def tables(self, calibration: Calibration) -> Tables:
        return tabulate(self.sites.scales_km, self.aim, calibration.median_km)

    def propose(self, tokens: Tokens, region: Region) -> tuple[Query, list[Proposal]]:
        query, proposals = Query(tokens, self.vocabulary.bags(tokens), region), list[Proposal]()
        for evidence in self.evidence.values():
            proposals.append(evidence.propose(query, proposals))
        return query, proposals

    def examine(self, tokens: Tokens, region: Region) -> Examined:
        query, proposals = self.propose(tokens, region)
        site = np.concatenate([proposal.site for proposal in proposals], axis=1)
        width_km = np.concatenate([proposal.width_km for proposal in proposals], axis=1)
        pool = Pool(site, width_km, self.sites.xyz_km.take(site, axis=0).transpose(0, 2, 1).copy())
        described = np.zeros((len(site), len(self.fixed_weights) + 1, site.shape[1]), np.float32)
        described[:, -1] = 1
        by_column, first_slots, slot = described.transpose(1, 0, 2), [], 0
        for evidence, proposal in zip(self.evidence.values(), proposals, strict=True):
            own, n_columns = slice(slot, slot + proposal.site.shape[1]), len(evidence.columns)
            evidence.describe(query, proposal, pool, own, by_column[:n_columns])
            first_slots.append(slot)
            by_column, slot = by_column[n_columns:], own.stop
        pick_slot = np.array([first_slots]).repeat(len(site), axis=0)
        pick_strength = np.concatenate([proposal.strength[:, :1] for proposal in proposals], axis=1)
        pick_strength[site.take(first_slots, axis=1) < 0] = -np.inf
        preference, unknown_share = scale_preference(site, width_km, self.sites.scales_km), query.bags.unknown_share
        return Examined(site, pool.xyz_km, described, preference, pick_slot, pick_strength, unknown_share, tokens.blank)

    def forced_slots(self, examined: Examined, precision: Precision) -> np.ndarray:
        """The slot that must answer for each document, or -1 where the blend chooses."""
        if self.combine in ("cascade", "vote"):
            return settle(precision, examined.picks, examined.xyz_km, vote=self.combine == "vote")
        return np.full(len(examined.site), -1 if self.combine == "blend" else 0)

    def locate(self, tokens: Tokens, region: Region, combiner: Combiner, tables: Tables, n_answers: int = 1) -> Answers:
        examined = self.examine(tokens, region)
        mass = masses(combiner.blend, examined.evidence, examined.preference)
        forced = self.forced_slots(examined, combiner.precision)
        slots, near, raw_km = choose(tables, examined.xyz_km, mass, forced, n_answers)
        return calibrated(examined, slots, near, raw_km, combiner.calibration)


def calibrated(
    examined: Examined, slots: np.ndarray, near: np.ndarray, raw_km: np.ndarray, calibration: Calibration
) -> Answers:
    site = examined.site[np.arange(len(slots))[:, None], slots]
    site[(slots < 0) | examined.blank[:, None]] = -1
    confidence = near.copy()
    first, radius_km = apply_calibration(calibration, near[:, 0].copy(), raw_km, examined.unknown_share)
    confidence[:, 0] = first
    if slots.shape[1] > 1:
        # Alternatives share what the answer's confidence leaves, and come most probable first.
        rest = np.maximum(1 - near[:, 0], near[:, 1:].sum(axis=1) + 1e-9)
        order = 1 + np.argsort(-near[:, 1:], axis=1, kind="stable")
        site[:, 1:] = np.take_along_axis(site, order, axis=1)
        confidence[:, 1:] = np.take_along_axis(near, order, axis=1) * ((1 - first) / rest)[:, None]
        site[:, 1:][confidence[:, 1:] < _LEAST_ALTERNATIVE] = -1
    return Answers(site, confidence, radius_km, examined.unknown_share)


def batch_slices(n_documents: int) -> list[slice]:
    """Never none, so that no documents give results of the right shape."""
    return [slice(first, first + DOCUMENTS_AT_ONCE) for first in range(0, max(n_documents, 1), DOCUMENTS_AT_ONCE)]


def joined(parts: list[Any]) -> Any:
    """Named tuples of arrays that have a row a document, end to end."""
    return parts[0] if len(parts) == 1 else type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))
