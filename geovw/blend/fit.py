"""Fitting the blend: maximum likelihood of the true points, stopped when held-out documents stop gaining."""

from typing import NamedTuple

import numpy as np

from geovw.blend.mixture import Blend, forward, masses
from geovw.runtime.compiled import kernel
from geovw.runtime.threads import in_threads

MIN_DOCUMENTS = 60
_BATCH, _RATE, _DECAY = 16, 0.004, 0.1
_MAX_ROUNDS, _PATIENCE, _DOCUMENTS_A_ROUND = 24, 3, 1000


class Examples(NamedTuple):
    evidence: np.ndarray
    """`(documents, columns + 1, slots)`."""
    preference: np.ndarray
    density: np.ndarray
    """`(documents, scales, slots)`: each component's density at the true point."""


class _Learner:
    """Adam on standardised evidence. Weights decay toward where they began, and the result is their running mean."""

    def __init__(self, start: Blend, examples: Examples, rows: np.ndarray) -> None:
        self._examples, self._rows, self._random = examples, rows, np.random.default_rng(0)
        self._shapes = [part.shape for part in start]
        self._start = np.concatenate([part.ravel() for part in start])
        self._state = np.stack([self._start, self._start, *np.zeros((3, len(self._start)), np.float32)])
        self._steps = 0

    def _view(self, flat: np.ndarray) -> Blend:
        pieces = np.split(flat, np.cumsum([np.prod(shape) for shape in self._shapes])[:-1])
        return Blend(*(piece.reshape(shape) for piece, shape in zip(pieces, self._shapes, strict=True)))

    def learn(self) -> Blend:
        """One more round, which is a pass over the rows or several where they are few."""
        passes = max(1, _DOCUMENTS_A_ROUND // len(self._rows))
        rows = np.concatenate([self._random.permutation(self._rows) for _ in range(passes)])
        weights, gradient = self._view(self._state[0]), self._view(self._state[2])
        rate = _RATE * min(1, len(self._rows) / _DOCUMENTS_A_ROUND) ** 0.5
        self._steps = _learn(weights, gradient, self._state, self._start, self._examples, rows, self._steps, rate)
        return self._view(self._state[1].copy())


def fit_blend(start: Blend, examples: Examples, fold: np.ndarray, threads: int) -> tuple[Blend, np.ndarray]:
    """The blend fitted on all examples, and each example's masses from a blend that did not see its `fold` (0 or 1).

    `examples.evidence` is overwritten.
    """
    evidence, preference, _ = examples
    best_mass = masses(start, evidence, preference)
    halves = [np.flatnonzero(fold == side) for side in (0, 1)]
    if min(map(len, halves)) < MIN_DOCUMENTS / 3 or len(fold) < MIN_DOCUMENTS:
        return start, best_mass
    to_raw = _standardise(evidence, np.isfinite(preference[:, 0]))
    to_standard = np.linalg.inv(to_raw)
    begin = _transformed(start, to_standard)
    if not start.output.any():
        noise = np.random.default_rng(0).normal(0, len(to_raw) ** -0.5, start.hidden.shape)
        begin = begin._replace(hidden=noise.astype(np.float32))
    learners = [_Learner(begin, examples, rows) for rows in halves]
    held_out = [(evidence[rows], preference[rows]) for rows in halves[::-1]]

    def learn_and_try(side: int) -> np.ndarray:
        return masses(learners[side].learn(), *held_out[side])

    best_rounds, best_fit = 0, _log_likelihood(best_mass, examples)
    for rounds in range(1, _MAX_ROUNDS + 1):
        mass = np.empty_like(best_mass)
        mass[halves[1]], mass[halves[0]] = in_threads(learn_and_try, (0, 1), threads)
        if (fit := _log_likelihood(mass, examples)) > best_fit + 1e-3:
            best_rounds, best_fit, best_mass = rounds, fit, mass
        elif rounds >= best_rounds + _PATIENCE:
            break
    learner = _Learner(begin, examples, np.arange(len(fold)))
    fitted = [learner.learn() for _ in range(best_rounds)]
    return _transformed(fitted[-1], to_raw) if fitted else start, best_mass


def _standardise(evidence: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Centre and scale each column in place, and return the matrix that does so."""
    matrix = np.eye(evidence.shape[1])
    for column in range(len(matrix) - 1):
        values = evidence[:, column][filled]
        # The floor keeps a flag that is seldom set from becoming a huge number when it is.
        mean, deviation = values.mean(), max(values.std(), 0.2)
        evidence[:, column] = (evidence[:, column] - mean) / deviation
        matrix[column, [column, -1]] = 1 / deviation, -mean / deviation
    return matrix


def _transformed(blend: Blend, matrix: np.ndarray) -> Blend:
    hidden, linear = ((weights @ matrix).astype(np.float32) for weights in (blend.hidden, blend.linear))
    return Blend(hidden, blend.output, linear)


def _log_likelihood(mass: np.ndarray, examples: Examples) -> float:
    return float(np.log(np.einsum("dsc,dsc->d", mass, examples.density) + 1e-30).mean())


@kernel
def _learn(
    blend: Blend,
    gradient: Blend,
    state: np.ndarray,
    start: np.ndarray,
    examples: Examples,
    rows: np.ndarray,
    steps: int,
    rate: float,
) -> int:
    """`state` is weights, their running mean, the gradient and its two moments; `blend` and `gradient` are views."""
    (n_hidden, n_columns), (_, n_scales, n_slots) = blend.hidden.shape, examples.density.shape
    hidden, mass = np.empty((n_hidden, n_slots), np.float32), np.empty((n_scales, n_slots), np.float32)
    inputs, errors, shared = (
        np.empty(n_columns, np.float32),
        np.empty(n_scales, np.float32),
        np.empty_like(start[:n_columns]),
    )
    for number, row in enumerate(rows):
        evidence, density = examples.evidence[row], examples.density[row]
        forward(blend, evidence, examples.preference[row], hidden, mass)
        likelihood = 1e-30
        for scale in range(n_scales):
            for slot in range(n_slots):
                likelihood += mass[scale, slot] * density[scale, slot]
        for slot in range(n_slots):
            size = 0.0
            for scale in range(n_scales):
                errors[scale] = mass[scale, slot] * (1 - density[scale, slot] / likelihood)
                size += abs(errors[scale])
            if size < 1e-3:
                continue
            for column in range(n_columns):
                inputs[column] = evidence[column, slot]
            for scale in range(n_scales):
                for column in range(n_columns):
                    gradient.linear[scale, column] += errors[scale] * inputs[column]
            for unit in range(n_hidden):
                if hidden[unit, slot] > 0:
                    error = np.float32(0)
                    for scale in range(n_scales):
                        gradient.output[scale, unit] += errors[scale] * hidden[unit, slot]
                        error += errors[scale] * blend.output[scale, unit]
                    for column in range(n_columns):
                        gradient.hidden[unit, column] += error * inputs[column]
        if number % _BATCH < _BATCH - 1:
            continue
        # Most of what a column says holds at every scale, so the scales pool their gradients.
        shared[:] = 0
        for scale in range(n_scales):
            shared += gradient.linear[scale]
        for scale in range(n_scales):
            for column in range(n_columns):
                gradient.linear[scale, column] += shared[column]
        steps += 1
        step_size, blend_in = rate * np.sqrt(1 - 0.99**steps) / (1 - 0.9**steps), max(1 / steps, 0.01)
        for index in range(len(start)):
            slope = state[2, index]
            state[2, index] = 0
            state[3, index] = 0.9 * state[3, index] + 0.1 * slope
            state[4, index] = 0.99 * state[4, index] + 0.01 * slope * slope
            state[0, index] -= step_size * state[3, index] / (np.sqrt(state[4, index]) + 1e-2)
            state[0, index] -= rate * _DECAY * (state[0, index] - start[index])
            state[1, index] += blend_in * (state[0, index] - state[1, index])
    return steps
