"""What a kind of evidence is: it proposes a few candidate sites, then describes everybody's candidates in numbers."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from geovw.evidence.sites import Region
from geovw.features.tokens import Tokens
from geovw.features.vocabulary import Bags
from geovw.runtime.compiled import kernel


class Query(NamedTuple):
    tokens: Tokens
    bags: Bags
    region: Region


class Proposal(NamedTuple):
    """`(documents, slots)` arrays, best first."""

    site: np.ndarray
    """-1 marks an empty slot."""
    width_km: np.ndarray
    """About how far from the site the truth lies, if the candidate is right."""
    strength: np.ndarray
    notes: Any = None
    """Whatever the proposer wants back when it describes."""


class Pool(NamedTuple):
    """All the proposals side by side."""

    site: np.ndarray
    width_km: np.ndarray
    xyz_km: np.ndarray
    """`(documents, 3, slots)`."""


class Evidence(Protocol):
    columns: dict[str, float]
    """The name of each number that describes a candidate, with its weight where there is no dev data to fit one."""

    def propose(self, query: Query, earlier: list[Proposal]) -> Proposal: ...

    def describe(self, query: Query, proposal: Proposal, pool: Pool, own: slice, out: np.ndarray) -> None:
        """Fill `out`, which is `(columns, documents, slots)` and zero. The proposal is slots `own` of the pool."""


@kernel
def support(
    pool_xyz_km: np.ndarray, xyz_km: np.ndarray, sites: np.ndarray, weights: np.ndarray, scales_km: np.ndarray
) -> np.ndarray:
    """`(scales, documents, slots)` sums of some sites' weights, each fading with distance to a quarter at the scale."""
    n_documents, _, n_slots = pool_xyz_km.shape
    out, one = np.zeros((len(scales_km), n_documents, n_slots), np.float32), np.float32(1)
    for scale in range(len(scales_km)):
        inverse = np.float32(1 / scales_km[scale] ** 2)
        for document in range(n_documents):
            xs, ys, zs = pool_xyz_km[document, 0], pool_xyz_km[document, 1], pool_xyz_km[document, 2]
            total = out[scale, document]
            for index, site in enumerate(sites[document]):
                if site >= 0:
                    x, y, z, weight = xyz_km[site, 0], xyz_km[site, 1], xyz_km[site, 2], weights[document, index]
                    for slot in range(n_slots):
                        far = one + ((xs[slot] - x) ** 2 + (ys[slot] - y) ** 2 + (zs[slot] - z) ** 2) * inverse
                        total[slot] += weight / (far * far)
    return out
