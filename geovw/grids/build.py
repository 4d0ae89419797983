"""The grid that some settings ask for."""

from math import ceil, log

import numpy as np

from geovw.grids.kd import kd_split
from geovw.grids.kmeans import city_split, kmeans_split
from geovw.grids.tree import Layout, Tree, grow
from geovw.grids.uniform import uniform_split
from geovw.settings import MAX_DEPTH, Settings

_FINEST_DEGREES, _COARSEST_DEGREES = 0.5, 32.0


def build_grid(degrees: np.ndarray, settings: Settings) -> tuple[Tree, Layout]:
    size, depth = _size_and_depth(settings, len(degrees))
    if settings.grid == "uniform":
        return grow(degrees, uniform_split(degrees, size_degrees=size, sf=settings.sf, depth=depth))
    if settings.grid == "kd":
        return grow(degrees, kd_split(degrees, bucket=size, sf=settings.sf, depth=depth, rule=settings.kd_split))
    free = settings.size == settings.depth == "auto"
    split = kmeans_split(
        degrees,
        bucket=None if free else size,
        sf=settings.sf,
        depth=MAX_DEPTH if free else depth,
        leaf_documents=settings.leaf_documents,
    )
    return grow(degrees, split)


def _size_and_depth(settings: Settings, n_documents: int) -> tuple[float, int]:
    """The first level's size and the depth, with `auto` worked out."""
    in_documents = settings.leaf_documents, n_documents / settings.sf
    finest, coarsest = (_FINEST_DEGREES, _COARSEST_DEGREES) if settings.grid == "uniform" else in_documents
    size, sf, depth = settings.size, settings.sf, settings.depth
    if depth != "auto":
        return finest * sf ** (depth - 1) if size == "auto" else size, depth
    size = max(coarsest, finest) if size == "auto" else size
    return size, 1 + max(0, ceil(log(size / finest, sf) - 0.5))


def build_city_grid(city_degrees: np.ndarray, city: np.ndarray, settings: Settings) -> tuple[Tree, Layout]:
    """`city` is each training row's index into `city_degrees`. A leaf answers with its city's own point."""
    depth = MAX_DEPTH if settings.depth == "auto" else settings.depth
    return grow(city_degrees[city], city_split(city_degrees, city, sf=settings.sf, depth=depth))
