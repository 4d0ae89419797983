"""Maps of the cells' ranks for one document, with a panel for each level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator

from geovw.geo.sphere import distance_km
from geovw.model.model import Model
from geovw.report.basemap import DATA, MARKS, View, draw_land
from geovw.report.drawing import WIDTH_INCHES, as_bytes, picture, styled
from geovw.report.geojson import as_geojson, corners
from geovw.report.internals import Grid, grid_of
from geovw.report.page import Chapter, render

_COLOURS = ListedColormap(colormaps["YlOrRd_r"](np.linspace(0.08, 1, 256)))
_SHAPE, _N_NUMBERED, _N_NEARBY_CELLS, _OUTLINE = 1.6, 5, 40, "#0050a0"
_WIDEST_BOX_DEGREES, _MOST_OUTLINED_CELLS = 45, 500
_MARK: dict[str, Any] = {"linestyle": "", "markeredgecolor": "white", "markeredgewidth": 0.6, "zorder": MARKS}
_MARKS: dict[str, dict[str, Any]] = {
    "answer": _MARK | {"marker": "X", "markersize": 7, "markerfacecolor": "black"},
    "true location": _MARK | {"marker": "*", "markersize": 11, "markerfacecolor": _OUTLINE},
}


def cells_file(model: Model, document: Sequence[str], file_format: str) -> bytes:
    """A picture or page of a document's ranks, or the grid as GeoJSON, for which `document` may be empty."""
    if file_format == "geojson":
        return as_geojson(grid_of(model), model.ranked_levels(document) if document else [])
    with styled():
        figure = cell_map(model, document)
        if file_format != "html":
            return as_bytes(figure, file_format)
        shown = picture("ranks", explanation(model), figure)
    return render("The ranks of cells for a text", [Chapter("", [f"“{document[0]}”"], {"": [shown]})]).encode()


def explanation(model: Model) -> str:
    """The sentences of a caption that say how to read the map."""
    panels = "The second panel enlarges the surroundings of the best cell."
    if model.manifest["n_levels"] > 1:
        panels = (
            f"Each level ranks the children of the best {model.settings['beam']} cells of the level before, and its "
            "panel enlarges the outlined area."
        )
    dots = " A cell is drawn as a dot at each of its leaves." if grid_of(model).boxes is None else ""
    return f"{panels} The best cells in view are numbered.{dots}"


def cell_map(model: Model, document: Sequence[str], truth: np.ndarray | None = None) -> Figure:
    """`document` is a text and the model's fields. `truth` is its latitude and longitude."""
    grid, answers = grid_of(model), model.answer([[value] for value in document])[0]
    levels = list(enumerate(model.ranked_levels(document), 1))
    # Once the winning leaf has been reached, deeper levels only rank losers.
    levels = levels[: grid.tree.level[levels[-1][1][0]]]
    views = [View.around(_surroundings(grid, cells[0], level), _SHAPE) for level, cells in levels]
    titles = [f"Level {level}: {len(cells):,} cells ranked" for level, cells in levels]
    if len(levels) == 1:
        points, best = grid.degrees[levels[0][1]], grid.degrees[levels[0][1][0]]
        nearby = np.argsort(distance_km(points, np.broadcast_to(best, points.shape)))[:_N_NEARBY_CELLS]
        levels, views = levels * 2, [*views, View.around(points[nearby], _SHAPE)]
        titles = [f"All {len(points):,} cells", "Around the best cell"]
    marks = {"answer": np.array([answers["lat"][0], answers["lon"][0]])}
    if truth is not None:
        marks["true location"] = truth

    n_rows, most = (len(levels) + 1) // 2, max(2, *(len(cells) for _, cells in levels))
    figure, colours = Figure((WIDTH_INCHES, 0.35 + 2.3 * n_rows)), ScalarMappable(LogNorm(1, most), _COLOURS)
    for number, ((level, cells), view) in enumerate(zip(levels, views, strict=True)):
        axes = figure.add_subplot(n_rows, 2, number + 1, title=titles[number])
        draw_land(axes, view)
        _draw_cells(axes, view, grid, cells, level, colours)
        _number_cells(axes, view, grid, cells, np.array(list(marks.values())))
        if number + 1 < len(views):
            west, east, south, north, _ = views[number + 1]
            x = view.points(np.array([[0, (west + east) / 2]]))[0, 0] - (east - west) / 2
            axes.add_patch(Rectangle((x, south), east - west, north - south, fill=False, color=_OUTLINE, linewidth=0.9))
        handles = [axes.plot(*view.points(at[None])[0], **_MARKS[name])[0] for name, at in marks.items()]
    ticks = LogLocator(subs=(1,) if most > 100 else (1, 2, 5))
    bar = figure.colorbar(colours, ax=figure.axes, label="rank", format="{x:,g}", ticks=ticks, shrink=0.8, pad=0.02)
    bar.minorticks_off()
    bar.ax.invert_yaxis()
    figure.legend(handles, list(marks), loc="outside lower center", ncols=2)
    return figure


def _surroundings(grid: Grid, cell: int, level: int) -> np.ndarray:
    """The leaves' points within the cell of the level before. An outer k-d cell's own box can reach a pole."""
    leaves, parent = grid.tree.leaves, grid.ancestors(np.array([cell]), level - 1)[0]
    points = grid.degrees[leaves[grid.ancestors(leaves, level - 1) == parent]]
    if grid.boxes is not None and len(points) < _N_NEARBY_CELLS:
        south, west, north, east = grid.boxes[parent]
        if max(north - south, east - west) <= _WIDEST_BOX_DEGREES:
            return np.array([[south, west], [north, east]])
    return points


def _draw_cells(axes: Axes, view: View, grid: Grid, cells: np.ndarray, level: int, colours: ScalarMappable) -> None:
    ranks = np.zeros(len(grid.tree.parent), int)
    ranks[cells] = np.arange(1, len(cells) + 1)
    if grid.boxes is None:
        leaves = grid.tree.leaves
        leaf_ranks = ranks[grid.ancestors(leaves, level)]
        shown = np.flatnonzero((leaf_ranks > 0) & view.holds(grid.degrees[leaves]))
        shown = shown[np.argsort(-leaf_ranks[shown], kind="stable")]
        look = {"s": np.clip(4000 / max(len(shown), 1), 5, 90), "edgecolors": "#555555", "linewidths": 0.15}
        x, y = view.points(grid.degrees[leaves[shown]]).T
        axes.scatter(x, y, c=colours.to_rgba(leaf_ranks[shown]), **look)
    else:
        is_crowded = view.holds(grid.degrees[cells]).sum() > _MOST_OUTLINED_CELLS
        look = {"edgecolors": "#8c8c8c", "linewidths": 0 if is_crowded else 0.2, "alpha": 0.85, "zorder": DATA}
        for shift in view.shifts:
            shapes = corners(grid.boxes[cells]) + shift
            axes.add_collection(PolyCollection(shapes, facecolors=colours.to_rgba(ranks[cells]), **look), autolim=False)


def _number_cells(axes: Axes, view: View, grid: Grid, cells: np.ndarray, marks: np.ndarray) -> None:
    """A number steps aside for a dot or a mark, and is left out where it would touch a better one."""
    ranks = np.flatnonzero(view.holds(grid.degrees[cells]))[:_N_NUMBERED]
    points, gap = view.points(grid.degrees[cells[ranks]]), (view.east - view.west) / 25
    if grid.boxes is not None:
        shift = (points - grid.degrees[cells[ranks], ::-1])[:, None]
        ends = corners(grid.boxes[cells[ranks]])[:, [0, 2]] + shift
        points = ends.clip((view.west, view.south), (view.east, view.north)).mean(axis=1)
    halo = [withStroke(linewidth=2, foreground="white")]
    look: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center", "path_effects": halo}
    for number, point in enumerate(points):
        if (np.abs(points[:number] - point).max(axis=1) > gap).all():
            is_covered = grid.boxes is None or (np.abs(view.points(marks) - point).max(axis=1) < gap).any()
            axes.annotate(str(ranks[number] + 1), tuple(point), (7, 6) if is_covered else (0, 0), **look)
