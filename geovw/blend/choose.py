"""From the blend's mixture to one point, the chance that it is near the truth, and alternatives.

A component of scale s puts the truth within r of its site with probability r² / (r² + s²). Everything that follows
from that is tabulated by distance, in bins that are read straight off the bits of the squared chord.
"""

from typing import NamedTuple

import numpy as np

from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM
from geovw.runtime.compiled import best, kernel, subroutine

COVERAGE = 0.8
_DROPPED_BITS, _FIRST_BIN, _N_BINS = 21, (127 - 6) * 4, 134
_ANSWERS_TRIED, _LEAST_MASS = 16, 1e-4
_N_RADII, _N_ANGLES = 64, 6


class Tables(NamedTuple):
    """Each is indexed by the bin of the distance from an answer to a component's site, then by its scale."""

    loss: np.ndarray
    near: np.ndarray
    within: np.ndarray
    """With a first index r: the chance that the truth is within `edge_km[r]` of the answer."""
    edge_km: np.ndarray
    apart_km: float
    """How far an alternative must lie from the answers before it."""


def component_density(squared_km: np.ndarray, scales_km: np.ndarray) -> np.ndarray:
    """From `(documents, slots)` squared distances to `(documents, scales, slots)` densities."""
    squared_scale = np.square(scales_km)[:, None]
    return (squared_scale / (squared_km[:, None, :] + squared_scale) ** 2).astype(np.float32)


def tabulate(scales_km: np.ndarray, aim: str, median_km: float) -> Tables:
    squared_edges = ((np.arange(_N_BINS + 1, dtype=np.int32) + _FIRST_BIN) << _DROPPED_BITS).view(np.float32)
    edge_km = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(np.sqrt(squared_edges) / (2 * EARTH_RADIUS_KM), 1))
    apart = np.sqrt(edge_km[:-1] * edge_km[1:])[:, None, None]
    share = ((np.arange(_N_RADII * _N_ANGLES) + 0.5) / (_N_RADII * _N_ANGLES)).astype(np.float32)
    stray = scales_km.astype(np.float32)[:, None] * np.sqrt(share / (1 - share))
    cosine = np.tile(np.cos((np.arange(_N_ANGLES, dtype=np.float32) + 0.5) * np.float32(np.pi / _N_ANGLES)), _N_RADII)
    error_km = np.minimum(np.sqrt(apart**2 + stray**2 - 2 * apart * stray * cosine), edge_km[-1])
    # The small logarithmic term breaks ties in favour of the nearer point.
    balanced = np.log(error_km + np.float32(scales_km[2] / 2))
    loss = {
        "balanced": lambda: balanced,
        "mean": lambda: error_km,
        "acc161": lambda: (error_km > NEAR_KM) + 0.01 * balanced,
        "median": lambda: error_km**4 / (error_km**4 + median_km**4) + 0.01 * balanced,
    }[aim]()
    near = (error_km <= NEAR_KM).mean(axis=2, dtype=np.float32)
    within = _cumulative(np.square(2 * EARTH_RADIUS_KM * np.sin(error_km / (2 * EARTH_RADIUS_KM))).astype(np.float32))
    return Tables(loss.mean(axis=2, dtype=np.float32), near, within, edge_km[1:], min(NEAR_KM, float(scales_km[3])))


@kernel
def _bin(squared_km: np.float32) -> int:
    return min(max((int(np.float32(squared_km).view(np.int32)) >> _DROPPED_BITS) - _FIRST_BIN, 0), _N_BINS - 1)


@kernel
def _cumulative(squared_km: np.ndarray) -> np.ndarray:
    _, n_scales, n_samples = squared_km.shape
    within = np.zeros((_N_BINS, _N_BINS, n_scales), np.float32)
    for apart in range(_N_BINS):
        for scale in range(n_scales):
            for sample in squared_km[apart, scale]:
                within[_bin(sample), apart, scale] += 1 / n_samples
            for radius in range(1, _N_BINS):
                within[radius, apart, scale] += within[radius - 1, apart, scale]
    return within


@subroutine
def _squared(xyz_km: np.ndarray, a: int, b: int) -> np.float32:
    return (xyz_km[0, a] - xyz_km[0, b]) ** 2 + (xyz_km[1, a] - xyz_km[1, b]) ** 2 + (xyz_km[2, a] - xyz_km[2, b]) ** 2


@subroutine
def _expected(table: np.ndarray, xyz_km: np.ndarray, mass: np.ndarray, slots: np.ndarray, answer: int) -> np.float32:
    total = np.float32(0)
    for slot in slots:
        apart = _bin(_squared(xyz_km, answer, slot))
        for scale in range(len(mass)):
            total += mass[scale, slot] * table[apart, scale]
    return total


@kernel
def choose(tables: Tables, xyz_km: np.ndarray, mass: np.ndarray, forced: np.ndarray, n_answers: int) -> tuple:
    """The slot of least expected loss, unless `forced` names one, and then alternatives; -1 where there is none.

    Also returns each one's chance of being near the truth (for an alternative, by way of the candidates that no
    earlier answer stands for), and the radius about the first that holds `COVERAGE` of the mass.
    """
    n_documents, _, n_slots = mass.shape
    answers, near = np.full((n_documents, n_answers), -1, np.int64), np.zeros((n_documents, n_answers))
    radius_km = np.empty(n_documents)
    left, tried, heavy = np.empty(n_slots, np.float32), np.empty(_ANSWERS_TRIED, np.int64), np.empty(n_slots, np.int64)
    for document in range(n_documents):
        xyz, its_mass = xyz_km[document], mass[document]
        for slot in range(n_slots):
            left[slot] = its_mass[:, slot].sum()
        for rank in range(n_answers):
            least, n_heavy = _LEAST_MASS * left.sum(), 0
            for slot in range(n_slots):
                if left[slot] > least:
                    heavy[n_heavy] = slot
                    n_heavy += 1
            if n_heavy == 0:
                break
            slots, answer, least_loss = heavy[:n_heavy], forced[document] if rank == 0 else -1, np.float32(np.inf)
            if answer < 0:
                for slot in tried[: best(left, n_slots, min(_ANSWERS_TRIED, n_heavy), tried)]:
                    loss = _expected(tables.loss, xyz, its_mass, slots, slot)
                    if loss < least_loss:
                        answer, least_loss = slot, loss
            answers[document, rank], near[document, rank] = answer, _expected(tables.near, xyz, its_mass, slots, answer)
            if rank == 0:
                low, high = 0, _N_BINS - 1
                while low < high:
                    middle = (low + high) // 2
                    if _expected(tables.within[middle], xyz, its_mass, slots, answer) < COVERAGE:
                        low = middle + 1
                    else:
                        high = middle
                radius_km[document] = tables.edge_km[low]
            if rank + 1 < n_answers:
                for slot in range(n_slots):
                    left[slot] *= _squared(xyz, answer, slot) > tables.apart_km**2
    return answers, near, radius_km
