"""From the blend's mixture to one point, the chance that it is near the truth, and alternatives.

A component of scale s puts the truth within r of its site with probability r² / (r² + s²). Everything that follows
from that is tabulated by distance, in bins that are read straight off the bits of the squared chord.
"""

from typing import NamedTuple

import numpy as np

from geovw.blend.scales import AROUND, NEAR
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM
from geovw.runtime.compiled import best, kernel, subroutine

COVERAGE = 0.8
# A bin is a float32's exponent and the first two of its 23 bits of mantissa, so each is about 9% wider than the last.
_DROPPED_BITS = 23 - 2
_FIRST_BIN, _LAST_BIN = (int(np.float32(km**2).view(np.int32)) >> _DROPPED_BITS for km in (0.125, 2 * EARTH_RADIUS_KM))
_N_BINS = _LAST_BIN - _FIRST_BIN + 1
# The tables average over so many places for the truth about a component's site.
_N_RADII, _N_ANGLES = 64, 6


class ChoiceConstants(NamedTuple):
    answers_tried: int = 16
    """The heaviest so many candidates may be the answer."""
    least_mass: float = 1e-4
    """A lighter candidate is not worth the time of adding it in."""
    softening: float = 0.5
    """The `balanced` loss is log(error + this share of the middle scale), so it cares little for the last mile."""
    tie_break: float = 0.01
    """The aims `acc161` and `median` add this much of the balanced loss, to prefer the nearer of equal points."""
    median_steepness: float = 4.0
    least_preference: float = -2.5
    """The log weight of a scale that is far from its candidate's width, which leaves the blend room to learn."""
    same_city_km: float = 50.0
    """In a vote, picks that lie so close agree."""


class Tables(NamedTuple):
    """Each is indexed by the bin of the distance from an answer to a component's site, then by its scale."""

    loss: np.ndarray
    near: np.ndarray
    within: np.ndarray
    """With a first index r: the chance that the truth is within `edge_km[r]` of the answer."""
    edge_km: np.ndarray
    apart_km: float
    """How far an alternative must lie from the answers before it."""
    answers_tried: int
    least_mass: float


class Choice(NamedTuple):
    slots: np.ndarray
    """`(documents, answers)`: the answer and then alternatives, or -1 where there are no more."""
    near: np.ndarray
    """Each one's chance of being near the truth, by way of the candidates that no earlier answer stands for."""
    radius_km: np.ndarray
    """Holds `COVERAGE` of the mass about the answer."""


def arc_km(squared_chord_km: np.ndarray) -> np.ndarray:
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(np.sqrt(squared_chord_km) / (2 * EARTH_RADIUS_KM), 1))


def tabulate(scales_km: np.ndarray, aim: str, median_km: float, constants: ChoiceConstants) -> Tables:
    edge_km = arc_km((np.arange(_FIRST_BIN, _LAST_BIN + 2, dtype=np.int32) << _DROPPED_BITS).view(np.float32))
    apart = np.sqrt(edge_km[:-1] * edge_km[1:])[:, None, None]
    share = ((np.arange(_N_RADII * _N_ANGLES) + 0.5) / (_N_RADII * _N_ANGLES)).astype(np.float32)
    stray = scales_km.astype(np.float32)[:, None] * np.sqrt(share / (1 - share))
    cosine = np.tile(np.cos((np.arange(_N_ANGLES, dtype=np.float32) + 0.5) * np.float32(np.pi / _N_ANGLES)), _N_RADII)
    error_km = np.minimum(np.sqrt(apart**2 + stray**2 - 2 * apart * stray * cosine), edge_km[-1])
    loss = np.log(error_km + np.float32(constants.softening * scales_km[NEAR]))
    if aim == "mean":
        loss = error_km
    elif aim == "acc161":
        loss = (error_km > NEAR_KM) + constants.tie_break * loss
    elif aim == "median":
        loss = 1 - 1 / (1 + (error_km / median_km) ** constants.median_steepness) + constants.tie_break * loss
    squared_chord_km = np.square(2 * EARTH_RADIUS_KM * np.sin(error_km / (2 * EARTH_RADIUS_KM))).astype(np.float32)
    return Tables(
        loss.mean(axis=2, dtype=np.float32),
        (error_km <= NEAR_KM).mean(axis=2, dtype=np.float32),
        _histogram(squared_chord_km).cumsum(axis=0),
        edge_km[1:],
        min(NEAR_KM, float(scales_km[AROUND])),
        constants.answers_tried,
        constants.least_mass,
    )


def within_km(tables: Tables, distances_km: np.ndarray) -> np.ndarray:
    """Tables like `near` for other distances, as `(distances, bins, scales)`."""
    place = np.interp(np.log(distances_km), np.log(tables.edge_km), np.arange(_N_BINS))
    below, above, way = tables.within[np.floor(place).astype(int)], tables.within[np.ceil(place).astype(int)], place % 1
    return (below + way[:, None, None] * (above - below)).astype(np.float32)


@kernel
def chances(within: np.ndarray, xyz_km: np.ndarray, mass: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """By each of `within_km`'s tables, the chance of `(documents, answers)` slots: `(tables, documents, answers)`."""
    out, slots = np.zeros((len(within), *answers.shape)), np.arange(mass.shape[2])
    for document, rank in np.ndindex(answers.shape):
        for table in range(len(within) if answers[document, rank] >= 0 else 0):
            answer = answers[document, rank]
            out[table, document, rank] = _expected(within[table], xyz_km[document], mass[document], slots, answer)
    return out


@kernel
def _bin(squared_km: np.float32) -> int:
    return min(max(int(np.float32(squared_km).view(np.int32)) >> _DROPPED_BITS, _FIRST_BIN), _LAST_BIN) - _FIRST_BIN


@kernel
def _histogram(squared_km: np.ndarray) -> np.ndarray:
    """From `(bins, scales, samples)` squared distances to the `(bins of those, bins, scales)` shares of samples."""
    _, n_scales, n_samples = squared_km.shape
    shares = np.zeros((_N_BINS, _N_BINS, n_scales), np.float32)
    for apart in range(_N_BINS):
        for scale in range(n_scales):
            for sample in squared_km[apart, scale]:
                shares[_bin(sample), apart, scale] += 1 / n_samples
    return shares


@subroutine
def _sum(values: np.ndarray) -> np.float32:
    """A kernel that calls NumPy's own makes numba import SciPy's linear algebra, which slows every start."""
    total = np.float32(0)
    for value in values:
        total += value
    return total


@subroutine
def _squared(xyz_km: np.ndarray, a: int, b: int) -> np.float32:
    return (xyz_km[0, a] - xyz_km[0, b]) ** 2 + (xyz_km[1, a] - xyz_km[1, b]) ** 2 + (xyz_km[2, a] - xyz_km[2, b]) ** 2


@subroutine
def _expected(table: np.ndarray, xyz_km: np.ndarray, mass: np.ndarray, slots: np.ndarray, answer: int) -> np.float32:
    """The sum over some slots and all scales of mass times the table's entry for the slot's distance from `answer`."""
    total = np.float32(0)
    for slot in slots:
        apart = _bin(_squared(xyz_km, answer, slot))
        for scale in range(len(mass)):
            total += mass[scale, slot] * table[apart, scale]
    return total


@subroutine
def _radius_km(tables: Tables, xyz_km: np.ndarray, mass: np.ndarray, slots: np.ndarray, answer: int) -> float:
    """The first edge that holds `COVERAGE`, by bisection. What the mass lacks of 1 is spread evenly over the Earth."""
    low, high, anywhere = 0, _N_BINS - 1, 1.0
    for of_scale in mass:
        anywhere -= _sum(of_scale)
    while low < high:
        middle = (low + high) // 2
        earth_share = np.sin(tables.edge_km[middle] / (2 * EARTH_RADIUS_KM)) ** 2
        if _expected(tables.within[middle], xyz_km, mass, slots, answer) + anywhere * earth_share < COVERAGE:
            low = middle + 1
        else:
            high = middle
    return tables.edge_km[low]


@kernel
def choose(tables: Tables, xyz_km: np.ndarray, mass: np.ndarray, forced: np.ndarray, n_answers: int) -> Choice:
    """From `(documents, scales, slots)` masses: the slot of least expected loss, unless `forced` names one."""
    n_documents, _, n_slots = mass.shape
    out = Choice(np.full((n_documents, n_answers), -1), np.zeros((n_documents, n_answers)), np.empty(n_documents))
    left, tried, heavy = np.empty(n_slots, np.float32), np.empty(n_slots, np.int64), np.empty(n_slots, np.int64)
    for document in range(n_documents):
        xyz, its_mass = xyz_km[document], mass[document]
        for slot in range(n_slots):
            left[slot] = _sum(its_mass[:, slot])
        for rank in range(n_answers):
            least, n_heavy = tables.least_mass * _sum(left), 0
            for slot in range(n_slots):
                if left[slot] > least:
                    heavy[n_heavy] = slot
                    n_heavy += 1
            if n_heavy == 0:
                break
            slots, answer, least_loss = heavy[:n_heavy], forced[document] if rank == 0 else -1, np.float32(np.inf)
            if answer < 0:
                for slot in tried[: best(left, n_slots, min(tables.answers_tried, n_heavy), tried)]:
                    loss = _expected(tables.loss, xyz, its_mass, slots, slot)
                    if loss < least_loss:
                        answer, least_loss = slot, loss
            out.slots[document, rank] = answer
            out.near[document, rank] = _expected(tables.near, xyz, its_mass, slots, answer)
            if rank == 0:
                out.radius_km[document] = _radius_km(tables, xyz, its_mass, slots, answer)
            if rank + 1 < n_answers:
                for slot in range(n_slots):
                    left[slot] *= _squared(xyz, answer, slot) > tables.apart_km**2
    return out
