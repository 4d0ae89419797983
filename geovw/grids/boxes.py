"""The part of a model that says what ground each cell covers. Only maps need it."""

from typing import NamedTuple

import numpy as np

from geovw.geo.sphere import PRIVATE_DECIMALS
from geovw.grids.tree import Layout


class Boxes(NamedTuple):
    degrees: np.ndarray
    """Each node's south, west, north and east; NaN below the root of a `kmeans` or `city` grid."""

    @classmethod
    def of(cls, layout: Layout, *, private: bool) -> "Boxes":
        return cls(layout.box.round(PRIVATE_DECIMALS) if private else layout.box)
