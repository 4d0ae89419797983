"""The first evidence of every model: its most probable cells."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from geovw.blend.scales import NEAR, ON, WIDE
from geovw.decode.rankers import open_ranker
from geovw.evidence.base import Evidence, Pool, Proposal, Query, SharedParts, Training, support
from geovw.evidence.sites import OwnSites
from geovw.runtime.compiled import kernel, numbered
from geovw.runtime.store import load, save

_ALWAYS = {"log_p": 0.7, "log_documents": 0.0, "log_width": 0.0, "best_log_p": 0.0}
_BESIDE_OTHERS = {"cell_log_p": 0.0, "point_log_documents": -0.5, "cells_near": 0.0, "cells_around": 0.0}
COLUMN = numbered(_ALWAYS | _BESIDE_OTHERS)
_TINY = float(np.finfo(np.float64).tiny)


class CellConstants(NamedTuple):
    n_slots: int = 24
    n_slots_alone: int = 8
    """Where the best cell answers, the others only inform its confidence."""
    least_log_p: float = -24.0
    """Keeps one hopeless candidate from swamping the blend's fit."""
    log_p_worth_dividing: float = -6.0
    """Finer probabilities inside a less likely cell double the time of a prediction and do not improve it."""
    least_support: float = 1e-4


class Cells(Evidence):
    @classmethod
    def learn(cls, training: Training, folder: Path) -> OwnSites:
        """The paper's cells answer with their centroids. The weights that rank them come from the workflow's fits."""
        settings, (tree, layout) = training.settings, training.grid
        save(folder, "cells", CellConstants())
        as_in_paper = settings.combine == "cell" and settings.grid != "city"
        return OwnSites(layout.centroid if as_in_paper else layout.medoid, np.arange(len(tree.parent)))

    def __init__(self, parts: SharedParts, own_sites: slice) -> None:
        super().__init__(parts, own_sites)
        self.ranker = open_ranker(parts.folder, parts.settings, parts.tree)
        self.constants, self._is_alone = load(parts.folder, "cells", CellConstants), parts.settings["combine"] == "cell"
        self.columns = _ALWAYS if self._is_alone else _ALWAYS | _BESIDE_OTHERS
        self._width_km = np.maximum(parts.tree.spread_km, np.float32(parts.sites.scales_km[ON]))
        self._log_documents, self._log_width = np.log(parts.tree.n_documents.astype(np.float32)), np.log(self._width_km)

    def propose(self, query: Query, earlier: dict[str, Proposal]) -> Proposal:
        reading = self.ranker.read(query.bags)
        n_slots = self.constants.n_slots_alone if self._is_alone else self.constants.n_slots
        node, log_p = self.ranker.rank(reading, query.region.has_node, n_slots)
        site, log_total = _normalise(node, log_p, query.region.node_site)
        return Proposal(site, self._width_km[node], log_p, (reading, node, log_total))

    def add_columns(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        (reading, node, log_total), log_p, sites = proposal.notes, proposal.strength, self.sites
        if pool.site.shape[1] > own.stop:
            others = pool.site[:, own.stop :]
            other_nodes = np.where(others >= 0, sites.node[others], np.int32(-1))
            scores = self.ranker.scores(reading, other_nodes, log_total + self.constants.log_p_worth_dividing)
            node = np.concatenate([node, other_nodes], axis=1)
            log_p = np.concatenate([log_p, scores - log_total[:, None]], axis=1)
        _describe_cells(node, log_p, self.constants.least_log_p, self._log_documents, self._log_width, out)
        if not self._is_alone:
            out[COLUMN.cell_log_p, :, own] = out[COLUMN.log_p, :, own]
            out[COLUMN.point_log_documents, :, own.stop :] = out[COLUMN.log_documents, :, own.stop :]
            chance = np.exp(proposal.strength)
            nearby = support(pool.xyz_km, sites.xyz_km, proposal.site, chance, sites.scales_km[NEAR:WIDE])
            out[COLUMN.cells_near], out[COLUMN.cells_around] = np.log(nearby + self.constants.least_support)

    def log_lift(self, features: np.ndarray, sites: np.ndarray) -> np.ndarray:
        return self.ranker.log_lift(features, self.sites.node[sites])


@kernel
def _normalise(node: np.ndarray, log_p: np.ndarray, node_site: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make `log_p` relative to the cells found, so that probabilities inside a small region look like any others.

    Returns the cells' `(documents, slots)` sites, and what was taken from each document's `log_p`.
    """
    site, log_total = np.full(node.shape, -1, np.int32), np.empty(len(node), np.float32)
    for document in range(len(node)):
        total = _TINY
        for slot in range(node.shape[1]):
            if node[document, slot] >= 0:
                site[document, slot] = node_site[node[document, slot]]
                total += np.exp(np.float64(log_p[document, slot]))
        log_total[document] = np.log(total)
        for slot in range(node.shape[1]):
            log_p[document, slot] -= log_total[document] if node[document, slot] >= 0 else np.inf
    return site, log_total


@kernel
def _describe_cells(
    node: np.ndarray, log_p: np.ndarray, least: float, log_documents: np.ndarray, log_width: np.ndarray, out: np.ndarray
) -> None:
    """The columns that every model has, from each candidate's `(documents, slots)` cell and its log probability."""
    for document in range(len(node)):
        for slot in range(node.shape[1]):
            out[COLUMN.log_p, document, slot] = min(max(log_p[document, slot], least), 0)
            out[COLUMN.log_documents, document, slot] = log_documents[node[document, slot]]
            out[COLUMN.log_width, document, slot] = log_width[node[document, slot]]
            out[COLUMN.best_log_p, document, slot] = out[COLUMN.log_p, document, 0]
