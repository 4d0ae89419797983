"""Maps of the cells' ranks for one document, with a panel for each level."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator

from geovw.geo.sphere import NEAR_KM, distance_km
from geovw.model.model import Model
from geovw.report.basemap import DATA, HALO, MARKS, View, compass, draw_land, name_towns
from geovw.report.drawing import WIDTH_INCHES, as_bytes, picture, styled
from geovw.report.geojson import as_geojson, corners
from geovw.report.internals import Grid, grid_of
from geovw.report.page import Chapter, render

_COLOURS = ListedColormap(colormaps["YlOrRd_r"](np.linspace(0.08, 1, 256)))
_SHAPE, _N_NUMBERED, _N_NEARBY_CELLS, _OUTLINE = 1.6, 5, 40, "#0050a0"
_WIDEST_BOX_DEGREES, _MOST_OUTLINED_CELLS, _IN_TOWN_KM = 45, 500, 10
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
    return render(
        "The ranks of cells for a text", [Chapter("", [f"“{document[0]}”", figure.get_suptitle()], {"": [shown]})]
    ).encode()


def explanation(model: Model) -> str:
    """The sentences of a caption that say how to read the map."""
    panels = "The second panel enlarges the surroundings of the best cell."
    if model.manifest["n_levels"] > 1:
        panels = (
            f"Each level ranks the children of the best {model.settings['beam']} cells of the level before, and its "
            "panel enlarges the outlined area."
        )
    dots = " A cell is drawn as a dot at each of its leaves." if grid_of(model).boxes is None else ""
    text = f"{panels} The best cells in view are numbered.{dots}"
    if model.settings["combine"] != "cell":
        text += " The answer also weighs other evidence, so it need not lie in the best cell."
    return text


class Panel(NamedTuple):
    title: str
    level: int
    cells: np.ndarray
    """Best first."""
    view: View


def panels_for(model: Model, grid: Grid, document: Sequence[str]) -> list[Panel]:
    """One for each level until the best leaf leads, which may be below its own: a parent can lead, and lose later."""
    levels, panels = model.ranked_levels(document), []
    for level, cells in enumerate(levels, 1):
        view = View.around(_surroundings(grid, cells[0]), _SHAPE)
        panels.append(Panel(f"Level {level}: {len(cells):,} cells ranked", level, cells, view))
        if cells[0] == levels[-1][0]:
            break
    if len(panels) > 1:
        return panels
    points = grid.degrees[panels[0].cells]
    nearby = np.argsort(distance_km(points, np.broadcast_to(points[0], points.shape)))[:_N_NEARBY_CELLS]
    closer = panels[0]._replace(title="Around the best cell", view=View.around(points[nearby], _SHAPE))
    return [panels[0]._replace(title=f"All {len(points):,} cells"), closer]


def answer_in_words(answer: dict[str, Any]) -> str:
    """
    >>> place = {"place": "Fairbanks", "place_km": 408.2, "admin1_name": "Alaska", "country_name": "United States"}
    >>> answer_in_words({"lat": 68.5, "lon": -147.7, "confidence": 0.314, "place_kind": "point", **place})
    'Answer: 408 km from Fairbanks, in Alaska, United States (68.5°N 147.7°W), 31% sure to within 161 km'
    """
    if np.isnan(answer["lat"]):
        return "No answer"
    place, *around = dict.fromkeys(answer[name] for name in ("place", "admin1_name", "country_name"))
    within = ", ".join(filter(None, around))
    if place and answer["place_km"] >= _IN_TOWN_KM and answer["place_kind"] not in ("country", "region"):
        place, within = f"{answer['place_km']:,.0f} km from {place}", within and f"in {within}"
    place = ", ".join(filter(None, [place, within]))
    point = f"{compass(round(answer['lat'], 2), sides='SN')} {compass(round(answer['lon'], 2), sides='WE')}"
    confidence = f"{min(answer['confidence'], 0.99):.0%} sure to within {NEAR_KM:g} km"
    return f"Answer: {f'{place} ({point})' if place else point}, {confidence}"


def cell_map(model: Model, document: Sequence[str], truth: np.ndarray | None = None) -> Figure:
    """`document` is a text and the model's fields. `truth` is its latitude and longitude."""
    grid, answers = grid_of(model), model.answer([[value] for value in document])[0]
    panels, answer = panels_for(model, grid, document), {name: column[0] for name, column in answers.items()}
    marks = {"answer": np.array([answer["lat"], answer["lon"]])}
    if truth is not None:
        marks["true location"] = truth

    n_rows, most = (len(panels) + 1) // 2, max(2, *(len(panel.cells) for panel in panels))
    figure, colours = Figure((WIDTH_INCHES, 0.6 + 2.3 * n_rows)), ScalarMappable(LogNorm(1, most), _COLOURS)
    figure.suptitle(answer_in_words(answer), fontsize=9, fontweight="bold", wrap=True)
    for number, (title, level, cells, view) in enumerate(panels):
        axes, marked = figure.add_subplot(n_rows, 2, number + 1, title=title), np.array(list(marks.values()))
        draw_land(axes, view)
        _draw_cells(axes, view, grid, cells, level, colours)
        numbered = _number_cells(axes, view, grid, cells, marked)
        name_towns(axes, view, clear_of=np.vstack([numbered, view.points(marked)]))
        if number + 1 < len(panels):
            west, east, south, north, _ = panels[number + 1].view
            x = view.points(np.array([[0, (west + east) / 2]]))[0, 0] - (east - west) / 2
            axes.add_patch(Rectangle((x, south), east - west, north - south, fill=False, color=_OUTLINE, linewidth=0.9))
        handles = [axes.plot(*view.points(at[None])[0], **_MARKS[name])[0] for name, at in marks.items()]
    ticks = LogLocator(subs=(1,) if most > 100 else (1, 2, 5))
    bar = figure.colorbar(colours, ax=figure.axes, label="rank", format="{x:,g}", ticks=ticks, shrink=0.8, pad=0.02)
    bar.minorticks_off()
    bar.ax.invert_yaxis()
    figure.legend(handles, list(marks), loc="outside lower center", ncols=2)
    return figure


def _surroundings(grid: Grid, cell: int) -> np.ndarray:
    """The leaves' points within the cell's parent. An outer k-d cell's own box can reach a pole."""
    leaves, parent = grid.tree.leaves, max(grid.tree.parent[cell], 0)
    points = grid.degrees[leaves[grid.ancestors(leaves, grid.tree.level[parent]) == parent]]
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


def _number_cells(axes: Axes, view: View, grid: Grid, cells: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """A number steps aside for a dot or a mark, and is left out where it would touch a better one. Gives x, y."""
    ranks = np.flatnonzero(view.holds(grid.degrees[cells]))[:_N_NUMBERED]
    points, gap = view.points(grid.degrees[cells[ranks]]), (view.east - view.west) / 25
    if grid.boxes is not None:
        shift = (points - grid.degrees[cells[ranks], ::-1])[:, None]
        ends = corners(grid.boxes[cells[ranks]])[:, [0, 2]] + shift
        points = ends.clip((view.west, view.south), (view.east, view.north)).mean(axis=1)
    look: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center", "path_effects": HALO}
    for number, point in enumerate(points):
        if (np.abs(points[:number] - point).max(axis=1) > gap).all():
            is_covered = grid.boxes is None or (np.abs(view.points(marks) - point).max(axis=1) < gap).any()
            axes.annotate(str(ranks[number] + 1), tuple(point), (7, 6) if is_covered else (0, 0), **look)
    return points
