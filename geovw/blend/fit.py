"""Fitting the blend: maximum likelihood of the true points, stopped when held-out documents stop gaining."""

from functools import partial
from typing import NamedTuple

import numpy as np

from geovw.blend.mixture import Blend, fill_masses, forward, masses
from geovw.runtime.compiled import kernel, subroutine
from geovw.runtime.threads import in_threads

MIN_DOCUMENTS, _MIN_DOCUMENTS_A_FOLD = 20, 6
_BATCH, _RATE, _DECAY = 16, 0.008, 0.1
# Fewer documents than make a round are learned more slowly, by their share of it to this power.
_SLOWING_POWER = 0.75
# Adam's memory of the gradient and of its square, and what it adds to the root of that.
_BETA_1, _BETA_2, _EPSILON = 0.9, 0.99, 0.01
_STEPS_AVERAGED = 100
_MAX_ROUNDS, _PATIENCE, _DOCUMENTS_A_ROUND, _LEAST_GAIN = 24, 2, 1000, 5e-3
# Most candidates have next to no mass and no part in the truth, and skipping them makes a step many times quicker.
_LEAST_ERROR = 1e-3
# Keeps a flag that is seldom set from becoming a huge number when it is.
_LEAST_DEVIATION = 0.2
_LEAST_LIKELIHOOD = 1e-30


class Examples(NamedTuple):
    evidence: np.ndarray
    """`(documents, columns + 1, slots)`."""
    preference: np.ndarray
    density: np.ndarray
    """`(documents, scales, slots)`: each component's density at the true point."""


class _Adam(NamedTuple):
    """Each has one number for every weight of the blend. Weights decay toward `start`."""

    start: np.ndarray
    weights: np.ndarray
    average: np.ndarray
    gradient: np.ndarray
    first_moment: np.ndarray
    second_moment: np.ndarray


class _Learner:
    """Adam on standardised evidence. The result is the running mean of the weights."""

    def __init__(self, start: Blend, examples: Examples, rows: np.ndarray) -> None:
        self._examples, self._rows, self._random = examples, rows, np.random.default_rng(0)
        self._shapes, flat = [part.shape for part in start], np.concatenate([part.ravel() for part in start])
        self._adam, self._steps = _Adam(flat, flat.copy(), flat.copy(), *np.zeros((3, len(flat)), np.float32)), 0

    def _view(self, flat: np.ndarray) -> Blend:
        pieces = np.split(flat, np.cumsum([np.prod(shape) for shape in self._shapes])[:-1])
        return Blend(*(piece.reshape(shape) for piece, shape in zip(pieces, self._shapes, strict=True)))

    def learn(self) -> Blend:
        """One more round, which is a pass over the rows or several where they are few."""
        passes = max(1, _DOCUMENTS_A_ROUND // len(self._rows))
        rows = np.concatenate([self._random.permutation(self._rows) for _ in range(passes)])
        weights, gradient = self._view(self._adam.weights), self._view(self._adam.gradient)
        rate = _RATE * min(1, len(self._rows) / _DOCUMENTS_A_ROUND) ** _SLOWING_POWER
        self._steps = _learn(weights, gradient, self._adam, self._examples, rows, self._steps, rate)
        return self._view(self._adam.average.copy())


def fit_blend(start: Blend, examples: Examples, fold: np.ndarray, threads: int) -> tuple[Blend, np.ndarray]:
    """The blend fitted on all examples, and each example's masses from a blend that did not see its `fold` (0 or 1).

    `examples.evidence` is overwritten.
    """
    evidence, preference, _ = examples
    best_mass = masses(start, evidence, preference)
    halves = [np.flatnonzero(fold == side) for side in (0, 1)]
    if min(map(len, halves)) < _MIN_DOCUMENTS_A_FOLD or len(fold) < MIN_DOCUMENTS:
        return start, best_mass
    to_raw = _standardise(evidence, np.isfinite(preference[:, 0]))
    begin = start.transformed(np.linalg.inv(to_raw))
    if not start.output.any():
        noise = np.random.default_rng(0).normal(0, len(to_raw) ** -0.5, start.hidden.shape)
        begin = begin._replace(hidden=noise.astype(np.float32))
    learners = [_Learner(begin, examples, rows) for rows in halves]

    def learn_and_try(mass: np.ndarray, side: int) -> None:
        fill_masses(learners[side].learn(), evidence, preference, halves[1 - side], mass)

    best_rounds, best_fit = 0, log_likelihood(best_mass, examples)
    for rounds in range(1, _MAX_ROUNDS + 1):
        mass = np.empty_like(best_mass)
        list(in_threads(partial(learn_and_try, mass), (0, 1), threads))
        if (fit := log_likelihood(mass, examples)) > best_fit + _LEAST_GAIN:
            best_rounds, best_fit, best_mass = rounds, fit, mass
        elif rounds >= best_rounds + _PATIENCE:
            break
    learner = _Learner(begin, examples, np.arange(len(fold)))
    fitted = [learner.learn() for _ in range(best_rounds)]
    return fitted[-1].transformed(to_raw) if fitted else start, best_mass


def _standardise(evidence: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Centre and scale each column in place, and return the matrix that does so."""
    matrix = np.eye(evidence.shape[1])
    for column in range(len(matrix) - 1):
        values = evidence[:, column][filled]
        mean, deviation = values.mean(), max(values.std(), _LEAST_DEVIATION)
        evidence[:, column] = (evidence[:, column] - mean) / deviation
        matrix[column, [column, -1]] = 1 / deviation, -mean / deviation
    return matrix


def log_likelihood(mass: np.ndarray, examples: Examples) -> float:
    return float(np.log(np.einsum("dsc,dsc->d", mass, examples.density) + _LEAST_LIKELIHOOD).mean())


@kernel
def add_gradient(blend: Blend, examples: Examples, rows: np.ndarray, least_error: float, gradient: Blend) -> None:
    """Add the gradient of some documents' -log(likelihood), where likelihood is the sum of mass times density.

    Its slope in a component's log weight is mass * (1 - density / likelihood). The rest is the chain rule.
    """
    (n_hidden, n_columns), (_, n_scales, n_slots) = blend.hidden.shape, examples.density.shape
    hidden, mass = np.empty((n_hidden, n_slots), np.float32), np.empty((n_scales, n_slots), np.float32)
    inputs, errors = np.empty(n_columns, np.float32), np.empty(n_scales, np.float32)
    for row in rows:
        evidence, density, likelihood = examples.evidence[row], examples.density[row], _LEAST_LIKELIHOOD
        forward(blend, evidence, examples.preference[row], hidden, mass)
        for scale, slot in np.ndindex(mass.shape):
            likelihood += mass[scale, slot] * density[scale, slot]
        for slot in range(n_slots):
            size = 0.0
            for scale in range(n_scales):
                errors[scale] = mass[scale, slot] * (1 - density[scale, slot] / likelihood)
                size += abs(errors[scale])
            if size >= least_error:
                _add_slot(blend, evidence, hidden, slot, errors, inputs, gradient)


@subroutine
def _add_slot(
    blend: Blend,
    evidence: np.ndarray,
    hidden: np.ndarray,
    slot: int,
    errors: np.ndarray,
    inputs: np.ndarray,
    gradient: Blend,
) -> None:
    """Carry one candidate's `errors`, one for each scale, back to the weights. `inputs` is room to work in."""
    for column in range(len(inputs)):
        inputs[column] = evidence[column, slot]
    for scale in range(len(errors)):
        _add_multiple(errors[scale], inputs, gradient.linear[scale])
    for unit in range(len(hidden)):
        if hidden[unit, slot] > 0:
            error = np.float32(0)
            for scale in range(len(errors)):
                gradient.output[scale, unit] += errors[scale] * hidden[unit, slot]
                error += errors[scale] * blend.output[scale, unit]
            _add_multiple(error, inputs, gradient.hidden[unit])


@subroutine
def _add_multiple(factor: np.float32, values: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(values)):
        out[index] += factor * values[index]


@kernel
def _learn(
    blend: Blend, gradient: Blend, adam: _Adam, examples: Examples, rows: np.ndarray, steps: int, rate: float
) -> int:
    """Take a step for each whole batch of `rows`, and count on from `steps`. The two blends are views of `adam`."""
    for first in range(0, len(rows) - _BATCH + 1, _BATCH):
        add_gradient(blend, examples, rows[first : first + _BATCH], _LEAST_ERROR, gradient)
        # Most of what a column says holds at every scale, so the scales pool their gradients.
        for column in range(gradient.linear.shape[1]):
            pooled = gradient.linear[:, column].sum()
            for scale in range(len(gradient.linear)):
                gradient.linear[scale, column] += pooled
        steps += 1
        step_size = rate * np.sqrt(1 - _BETA_2**steps) / (1 - _BETA_1**steps)
        for index, slope in enumerate(adam.gradient):
            mean = adam.first_moment[index] = _BETA_1 * adam.first_moment[index] + (1 - _BETA_1) * slope
            square = adam.second_moment[index] = _BETA_2 * adam.second_moment[index] + (1 - _BETA_2) * slope * slope
            adam.weights[index] -= step_size * mean / (np.sqrt(square) + _EPSILON)
            adam.weights[index] -= rate * _DECAY * (adam.weights[index] - adam.start[index])
            adam.average[index] += (adam.weights[index] - adam.average[index]) / min(steps, _STEPS_AVERAGED)
        adam.gradient[:] = 0
    return steps
