"""The grid that some settings ask for."""

import numpy as np

from geovw.grids.kd import kd_split
from geovw.grids.tree import Layout, Tree, grow
from geovw.grids.uniform import uniform_split
from geovw.settings import MAX_DEPTH, Settings


def build_grid(degrees: np.ndarray, settings: Settings) -> tuple[Tree, Layout]:
    size, depth = settings.size_and_depth(len(degrees))
    if settings.grid == "uniform":
        return grow(degrees, uniform_split(degrees, size_degrees=size, sf=settings.sf, depth=depth))
    if settings.grid == "kd":
        return grow(degrees, kd_split(degrees, bucket=size, sf=settings.sf, depth=depth, rule=settings.kd_split))
    from geovw.grids.kmeans import kmeans_split

    free = settings.size == settings.depth == "auto"
    split = kmeans_split(
        degrees,
        bucket=None if free else size,
        sf=settings.sf,
        depth=MAX_DEPTH if free else depth,
        leaf_documents=settings.leaf_documents,
    )
    return grow(degrees, split)


def build_city_grid(city_degrees: np.ndarray, city: np.ndarray, settings: Settings) -> tuple[Tree, Layout]:
    """`city` is each training row's index into `city_degrees`. A leaf answers with its city's own point."""
    from geovw.grids.kmeans import city_split

    depth = MAX_DEPTH if settings.depth == "auto" else settings.depth
    return grow(city_degrees[city], city_split(city_degrees, city, sf=settings.sf, depth=depth))
