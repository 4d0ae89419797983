"""Building the inverted index from which neighbours are found."""

import numpy as np
from scipy.sparse import csr_array

from geovw.evidence.neighbours.words import VALUE_UNIT, Index, closeness, word_reach_km
from geovw.evidence.sites import Sites
from geovw.features.vectors import Vectors
from geovw.grids.tree import Layout, Tree
from geovw.runtime.compiled import kernel, squared_km

_DENSITY_WITNESSES = 20_000
# In a small corpus every word counts, and reading them all is still quick.
_QUERY_BUDGET, _LEAST_QUERY_FEATURES, _MOST_QUERY_FEATURES = 1_000_000, 24, 400


def build_index(vectors: Vectors, n_features: int, tree: Tree, layout: Layout, sites: Sites) -> Index:
    n_points = len(layout.order)
    quantised = np.minimum(vectors.value / np.float32(VALUE_UNIT), 2**16 - 1).astype(np.uint16)
    start = vectors.start.astype(np.int32) if vectors.start[-1] < 2**31 else vectors.start
    by_feature = csr_array((quantised, vectors.feature, start), shape=(n_points, n_features))[layout.order].tocsc()
    witnesses = np.arange(sites.first_point, sites.first_place, -(-n_points // _DENSITY_WITNESSES))
    return Index(
        start=by_feature.indptr.astype(np.int64),
        point=by_feature.indices.astype(np.int32, copy=False),
        value=by_feature.data,
        density=_density(sites.xyz_km, len(tree.parent), witnesses, word_reach_km(sites.scales_km)),
        query_features=int(np.clip(_QUERY_BUDGET // n_points, _LEAST_QUERY_FEATURES, _MOST_QUERY_FEATURES)),
    )


@kernel
def _density(xyz_km: np.ndarray, n_nodes: int, witnesses: np.ndarray, reach_km: np.ndarray) -> np.ndarray:
    # A few imagined points everywhere keep one stray document in an empty land from seeming a great crowd.
    density = np.full((len(reach_km), n_nodes), 5, np.float32)
    squared = np.empty(len(witnesses), np.float32)
    for node in range(n_nodes):
        for index, witness in enumerate(witnesses):
            squared[index] = squared_km(xyz_km, node, witness)
        for scale in range(len(reach_km)):
            total, inverse = np.float32(0), np.float32(reach_km[scale] ** -2.0)
            for index in range(len(squared)):
                total += closeness(squared[index], inverse)
            density[scale, node] += total
    return density / np.float32(len(witnesses))
