"""Fitting a `Network` by Adam, to make each mention's allowed readings together as likely as can be."""

from typing import NamedTuple

import numpy as np

from geovw.toponyms.network import Network

FIRST_UNITS, SECOND_UNITS = 64, 32
MENTIONS_A_STEP, LEARNING_RATE, WEIGHT_DECAY = 256, 0.004, 0.15
MOMENTUM, SQUARES_MOMENTUM = 0.9, 0.99
# The shares of a mention's features and of the first layer's units that each step goes without.
FEATURE_DROPOUT, UNIT_DROPOUT = 0.02, 0.2


class Problem(NamedTuple):
    """Mention i has the pairs from `start[i]` to `start[i + 1]`, and one more reading, with logit 0: no place."""

    mentions: np.ndarray
    pairs: np.ndarray
    start: np.ndarray
    allowed: np.ndarray
    may_be_word: np.ndarray
    is_assumed: np.ndarray
    weight: np.ndarray


def initial(n_mention_features: int, n_pair_features: int, random: np.random.Generator) -> Network:
    shapes = (
        (n_mention_features, FIRST_UNITS),
        (n_pair_features, FIRST_UNITS),
        (FIRST_UNITS, SECOND_UNITS),
        (SECOND_UNITS,),
    )
    scales = 0.05, 0.1, FIRST_UNITS**-0.5, SECOND_UNITS**-0.5
    return Network(
        *(random.normal(0, scale, shape).astype(np.float32) for shape, scale in zip(shapes, scales, strict=True))
    )


def fit(network: Network, problem: Problem, n_epochs: int, random: np.random.Generator) -> Network:
    """The learning rate falls evenly to 0. Mentions are drawn in proportion to their weights."""
    says_nothing = problem.may_be_word & np.logical_and.reduceat(problem.allowed, problem.start[:-1])
    is_possible = problem.may_be_word | np.logical_or.reduceat(problem.allowed, problem.start[:-1])
    weight = problem.weight * (is_possible & ~says_nothing)
    n_steps = n_epochs * np.count_nonzero(weight) // MENTIONS_A_STEP
    batches = random.choice(len(weight), (n_steps, MENTIONS_A_STEP), p=weight / weight.sum())
    network = Network(*map(np.copy, network))
    means, squares = [np.zeros_like(part) for part in network], [np.zeros_like(part) for part in network]
    for step, batch in enumerate(batches, 1):
        rate = LEARNING_RATE * min(step / 50, 1 - step / (n_steps + 1))
        for part, gradient, mean, square in zip(
            network, _gradients(network, problem, batch, random), means, squares, strict=True
        ):
            mean += (1 - MOMENTUM) * (gradient - mean)
            square += (1 - SQUARES_MOMENTUM) * (gradient * gradient - square)
            part -= rate * (mean / (np.sqrt(square / (1 - SQUARES_MOMENTUM**step)) + 1e-2) + WEIGHT_DECAY * part)
    # A feature that was always 0 keeps its random start, which must not count once it has a value.
    for part, square in zip(network[:2], squares, strict=False):
        part[square == 0] = 0
    return network


def _gradients(network: Network, problem: Problem, batch: np.ndarray, random: np.random.Generator) -> Network:
    """Of the sum over a batch of -log(the chance of the allowed readings)."""
    counts = problem.start[batch + 1] - problem.start[batch]
    firsts, owner = np.cumsum(counts) - counts, np.repeat(np.arange(len(batch)), counts)
    rows = np.arange(len(owner)) + (problem.start[batch] - firsts)[owner]
    mentions, pairs = problem.mentions[batch], problem.pairs[rows]
    mentions *= _dropout(mentions.shape, FEATURE_DROPOUT, random)
    kept, n_pair_features = _dropout((len(batch), FIRST_UNITS), UNIT_DROPOUT, random)[owner], pairs.shape[1]
    first = np.maximum((mentions @ network.mention)[owner] + pairs @ network.pair[:n_pair_features], 0) * kept
    second = np.maximum(first @ network.hidden, 0)
    odds = np.exp(np.clip(second @ network.output, -30, 30), dtype=np.float64)
    allowed = odds * problem.allowed[rows]
    total = np.add.reduceat(odds, firsts) + ~problem.is_assumed[batch]
    allowed_total = np.add.reduceat(allowed, firsts) + problem.may_be_word[batch]
    to_logit = (odds / total[owner] - allowed / allowed_total[owner]).astype(np.float32)
    to_second = to_logit[:, None] * network.output * (second > 0)
    to_first = (to_second @ network.hidden.T) * (first > 0) * kept
    to_pair = np.zeros_like(network.pair)
    to_pair[:n_pair_features] = pairs.T @ to_first
    return Network(mentions.T @ np.add.reduceat(to_first, firsts), to_pair, first.T @ to_second, to_logit @ second)


def _dropout(shape: tuple[int, ...], share: float, random: np.random.Generator) -> np.ndarray:
    return (random.random(shape, np.float32) >= share) / np.float32(1 - share)
