"""A model's grid as GeoJSON."""

from collections.abc import Sequence

import numpy as np
import orjson
import pyarrow as pa

from geovw.report.internals import Grid


def corners(boxes: np.ndarray) -> np.ndarray:
    """Each box as a closed ring of longitudes and latitudes, anticlockwise as GeoJSON wants.

    >>> corners(np.array([[1, 2, 3, 4]]))[0].tolist()
    [[2, 1], [4, 1], [4, 3], [2, 3], [2, 1]]
    """
    return boxes[:, [[1, 0], [3, 0], [3, 2], [1, 2], [1, 0]]]


def as_geojson(grid: Grid, ranked_levels: Sequence[np.ndarray] = ()) -> bytes:
    """The cells of every level: rectangles where the grid has them, and else points. Ranked cells get a `rank`."""
    tree, (lat, lon) = grid.tree, grid.degrees.T
    columns = {"cell": np.arange(len(lat)), "parent": tree.parent, "level": tree.level, "is_leaf": tree.n_children == 0}
    columns |= {"n_documents": tree.n_documents, "lat": lat, "lon": lon}
    if ranked_levels:
        columns["rank"] = np.full(len(lat), None)
        # A leaf that competes at several levels keeps the rank of its own.
        for cells in reversed(ranked_levels):
            columns["rank"][cells] = range(1, len(cells) + 1)
    kind, shapes = "Point", grid.degrees[:, ::-1]
    if grid.boxes is not None:
        kind, shapes = "Polygon", corners(grid.boxes.round(6))[:, None]
    features = [
        {"type": "Feature", "geometry": {"type": kind, "coordinates": shape}, "properties": properties}
        for shape, properties in zip(shapes.tolist(), pa.table(columns).to_pylist(), strict=True)
    ]
    return orjson.dumps({"type": "FeatureCollection", "features": features[1:]}, option=orjson.OPT_APPEND_NEWLINE)
