"""The k-d grid. Its levels are cuts of one binary tree at buckets of B, B/sf, B/sf², and so on."""

import numpy as np

from geovw.grids.tree import Box, Split


def kd_split(degrees: np.ndarray, *, bucket: float, sf: int, depth: int, rule: str) -> Split:
    """A cell above the bucket size is halved on the wider axis of its own points. Identical points stay together."""
    axes = np.ascontiguousarray(degrees.T)

    def cut(rows: np.ndarray, box: Box, most: float) -> list[tuple[np.ndarray, Box]]:
        cells, todo = [], [(rows, box)]
        while todo:
            rows, box = todo.pop()
            ranges = np.ptp(axes[:, rows], axis=1) if len(rows) > most else np.zeros(2)
            if not ranges.any():
                cells.append((rows, box))
                continue
            axis = int(ranges.argmax())
            values = axes[axis, rows]
            line = _dividing_line(values, rule)
            south, west, north, east = box
            low: Box = (south, west, north, line) if axis else (south, west, line, east)
            high: Box = (south, line, north, east) if axis else (line, west, north, east)
            todo += [(rows[values > line], high), (rows[values <= line], low)]
        return cells

    def split(rows: np.ndarray, box: Box, level: int) -> list[tuple[np.ndarray, Box]]:
        if level == depth or (
            level and (len(rows) <= bucket / sf ** (depth - 1) or not np.ptp(axes[:, rows], 1).any())
        ):
            return []
        return cut(rows, box, bucket / sf**level)

    return split


def _dividing_line(values: np.ndarray, rule: str) -> float:
    """A line with at least one value on or below it and one above."""
    if rule == "midpoint":
        below, above = values.min(), values.max()
    else:
        distinct, counts = np.unique(values, return_counts=True)
        if rule == "median":
            gap = np.abs(np.cumsum(counts[:-1]) - len(values) / 2).argmin()
        else:
            gap = np.diff(distinct).argmax()
        below, above = distinct[gap : gap + 2]
    middle = (below + above) / 2
    return float(middle if middle < above else below)
