"""How local a feature is: how much better its other writers' points predict a writer's point than the corpus does.

For each writer, count the others who are nearby, and divide by the number that chance would put there. A feature's
*concentration* is the mean log of that ratio. Nobody vouches for their own point, so a rare word does not seem local by
being rare, and a word with two homes is still local.
"""

from typing import NamedTuple

import numpy as np

from geovw.runtime.compiled import kernel, subroutine
from geovw.runtime.threads import in_threads

# A feature that is spread as widely as the corpus keeps a little weight.
LEAST_CONCENTRATION = 0.01
# Both counts gain this many writers who are spread like the corpus, so that one chance meeting says little.
IMAGINED_WRITERS = 30
# A feature is taken to have this many more writers, for whom it does as the rarest features do on average.
PRIOR_WRITERS = 2
_DENSITY_SAMPLE = 1000
_ONE = np.float32(1)


class Usage(NamedTuple):
    """Feature f is in `n_documents[f]` documents, of which `document[start[f] : start[f + 1]]` is a fair sample."""

    n_documents: np.ndarray
    start: np.ndarray
    document: np.ndarray


def concentration(
    usage: Usage, points_km: np.ndarray, writer: np.ndarray, scales_km: np.ndarray, threads: int = 1
) -> np.ndarray:
    """Given each document's `(n, 3)` point and writer: the mean over the distances at which others count as nearby."""
    sample = np.random.default_rng(0).permutation(len(points_km))[:_DENSITY_SAMPLE]

    def at_scale(scale_km: float) -> tuple[np.ndarray, np.ndarray]:
        positions = np.ascontiguousarray(points_km.T / scale_km, np.float32)
        density = _density(positions, positions.take(sample, axis=1))
        return _held_out_lift(usage, positions, density, writer.astype(np.int32))

    log_lifts, (n_writers, *_) = zip(*in_threads(at_scale, scales_km, threads), strict=True)
    log_lift, is_shared = np.mean(log_lifts, axis=0), n_writers > 0
    if not is_shared.any():
        return np.full(len(n_writers), LEAST_CONCENTRATION)
    is_rarest = n_writers == n_writers[is_shared].min()
    prior = log_lift[is_rarest].sum() / n_writers[is_rarest].sum()
    return np.maximum((log_lift + PRIOR_WRITERS * prior) / (n_writers + PRIOR_WRITERS), LEAST_CONCENTRATION)


@subroutine
def _nearness(positions: np.ndarray, index: int, x: np.float32, y: np.float32, z: np.float32) -> np.float32:
    """1 / (1 + distance²)², from one of some `(3, n)` positions to a point."""
    far = _ONE + (positions[0, index] - x) ** 2 + (positions[1, index] - y) ** 2 + (positions[2, index] - z) ** 2
    return _ONE / (far * far)


@kernel
def _density(positions: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The share of the corpus that is near each position. The document itself counts, in case the sample lacks it."""
    density = np.empty(positions.shape[1], np.float32)
    for document in range(len(density)):
        (x, y, z), nearby = positions[:, document], _ONE
        for other in range(sample.shape[1]):
            nearby += _nearness(sample, other, x, y, z)
        density[document] = nearby / (1 + sample.shape[1])
    return density


@kernel
def _held_out_lift(usage: Usage, positions: np.ndarray, density: np.ndarray, writer: np.ndarray) -> tuple:
    """For each feature: the sum of its writers' log ratios, and their number. Both are 0 where it has one writer."""
    n_features, longest = len(usage.n_documents), np.diff(usage.start).max()
    log_lift, n_writers = np.zeros(n_features), np.zeros(n_features, np.int32)
    own, own_density = np.empty((3, longest), np.float32), np.empty(longest, np.float32)
    last_feature = np.full(writer.max() + 1, -1, np.int32)
    for feature in range(n_features):
        n = 0
        for entry in range(usage.start[feature], usage.start[feature + 1]):
            document = usage.document[entry]
            if last_feature[writer[document]] != feature:
                last_feature[writer[document]], own_density[n] = feature, density[document]
                for axis in range(len(own)):
                    own[axis, n] = positions[axis, document]
                n += 1
        if n < 2:
            continue
        n_writers[feature] = n
        for held_out in range(n):
            x, y, z, nearby = own[0, held_out], own[1, held_out], own[2, held_out], -_ONE
            for other in range(n):
                nearby += _nearness(own, other, x, y, z)
            ratio = (nearby / own_density[held_out] + IMAGINED_WRITERS) / (n - 1 + IMAGINED_WRITERS)
            log_lift[feature] += np.log(np.float32(ratio))
    return log_lift, n_writers
