"""Turning the evidence about the candidates into a probability distribution over the Earth.

The distribution is a mixture with one component for each candidate and scale: "about `scale` km from this site".
A component's log weight is linear in the evidence, plus what one small hidden layer adds.
"""

from typing import NamedTuple

import numpy as np

from geovw.blend.scales import N_SCALES
from geovw.runtime.compiled import kernel, subroutine

# The cells' few columns alone would overfit the larger layer.
_N_HIDDEN, _N_HIDDEN_FOR_FEW, _FEW_COLUMNS = 32, 8, 8
# A component this far below the heaviest adds nothing, and would make slow denormal numbers.
_NEGLIGIBLE_LOG_MASS = -30


class Blend(NamedTuple):
    """The last column of `hidden` and of `linear` belongs to a constant 1."""

    hidden: np.ndarray
    """`(units, columns + 1)`."""
    output: np.ndarray
    """`(scales, units)`."""
    linear: np.ndarray
    """`(scales, columns + 1)`."""

    @classmethod
    def fixed(cls, weights: list[float]) -> "Blend":
        """The evidence's own weights, with hidden units that are ready to learn but have no effect yet."""
        n_columns = len(weights) + 1
        n_hidden = _N_HIDDEN if n_columns > _FEW_COLUMNS else _N_HIDDEN_FOR_FEW
        return cls(
            np.zeros((n_hidden, n_columns), np.float32),
            np.zeros((N_SCALES, n_hidden), np.float32),
            np.tile(np.array([*weights, 0], np.float32), (N_SCALES, 1)),
        )

    def for_columns(self, own: list[str], wanted: list[str]) -> "Blend":
        """Given the names of its own columns: the same blend over others, of which any that are new have no effect."""
        moves = np.zeros((len(own) + 1, len(wanted) + 1), np.float32)
        moves[np.arange(len(own) + 1), [*map(wanted.index, own), len(wanted)]] = 1
        return self.transformed(moves)

    def transformed(self, matrix: np.ndarray) -> "Blend":
        """The blend that does with x what this one does with `matrix @ x`."""
        return Blend((self.hidden @ matrix).astype(np.float32), self.output, (self.linear @ matrix).astype(np.float32))


def component_density(squared_km: np.ndarray, scales_km: np.ndarray) -> np.ndarray:
    """From `(documents, slots)` squared distances r² to `(documents, scales, slots)` densities s² / (r² + s²)²."""
    squared_scale = np.square(scales_km)[:, None]
    return (squared_scale / (squared_km[:, None, :] + squared_scale) ** 2).astype(np.float32)


@kernel
def scale_preference(site: np.ndarray, width_km: np.ndarray, scales_km: np.ndarray, least: float) -> np.ndarray:
    """`(documents, scales, slots)` log weights before any evidence: -|log(scale / width)|, but at least `least`."""
    preference = np.full((len(site), N_SCALES, site.shape[1]), -np.inf, np.float32)
    log_scales = np.log(scales_km)
    for document in range(len(site)):
        for slot in range(site.shape[1]):
            if site[document, slot] >= 0:
                log_width = np.log(width_km[document, slot])
                for scale in range(N_SCALES):
                    preference[document, scale, slot] = max(-abs(log_scales[scale] - log_width), least)
    return preference


@subroutine
def _add_product(weights: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """`out += weights @ rows`, four rows at a time so that `out` is read and written less often."""
    n_rows, n_slots = rows.shape
    for unit in range(len(weights)):
        for row in range(0, n_rows - 3, 4):
            a, b, c, d = weights[unit, row], weights[unit, row + 1], weights[unit, row + 2], weights[unit, row + 3]
            for slot in range(n_slots):
                out[unit, slot] += (
                    a * rows[row, slot] + b * rows[row + 1, slot] + c * rows[row + 2, slot] + d * rows[row + 3, slot]
                )
        for row in range(n_rows - n_rows % 4, n_rows):
            a = weights[unit, row]
            for slot in range(n_slots):
                out[unit, slot] += a * rows[row, slot]


@kernel
def forward(blend: Blend, evidence: np.ndarray, preference: np.ndarray, hidden: np.ndarray, mass: np.ndarray) -> None:
    """For one document's `(columns + 1, slots)` evidence x, set its hidden units and its `(scales, slots)` mass.

    hidden = relu(blend.hidden @ x), and mass = softmax(preference + blend.linear @ x + blend.output @ hidden).
    """
    flat_hidden, flat_mass, flat_preference = hidden.reshape(-1), mass.reshape(-1), preference.reshape(-1)
    flat_hidden[:] = 0
    _add_product(blend.hidden, evidence, hidden)
    for index in range(len(flat_hidden)):
        flat_hidden[index] = max(flat_hidden[index], np.float32(0))
    for index in range(len(flat_mass)):
        flat_mass[index] = flat_preference[index]
    _add_product(blend.output, hidden, mass)
    _add_product(blend.linear, evidence, mass)
    top, total = np.float32(-np.inf), np.float32(0)
    for log_weight in flat_mass:
        top = max(top, log_weight)
    for index in range(len(flat_mass)):
        flat_mass[index] = np.exp(flat_mass[index] - top) if flat_mass[index] > top + _NEGLIGIBLE_LOG_MASS else 0
        total += flat_mass[index]
    flat_mass /= total


def masses(blend: Blend, evidence: np.ndarray, preference: np.ndarray) -> np.ndarray:
    """`(documents, scales, slots)` probabilities, which sum to 1 for each document."""
    mass = np.empty_like(preference)
    fill_masses(blend, evidence, preference, np.arange(len(mass)), mass)
    return mass


@kernel
def fill_masses(blend: Blend, evidence: np.ndarray, preference: np.ndarray, rows: np.ndarray, mass: np.ndarray) -> None:
    hidden = np.empty((len(blend.hidden), evidence.shape[2]), np.float32)
    for document in rows:
        forward(blend, evidence[document], preference[document], hidden, mass[document])
