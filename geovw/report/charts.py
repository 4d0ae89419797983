"""Accuracy against a swept setting, and the distribution of errors."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from geovw.geo.sphere import NEAR_KM
from geovw.report.drawing import WIDTH_INCHES, Picture, picture
from geovw.report.runs import FIGURE_NAMES, Run, Sweep, grouped_by
from geovw.report.scores import System
from geovw.report.table import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#000000", "#56b4e9", "#882255", "#999933")
_CENTRE_COLOUR = "#888888"
# One more than there are colours, so that a colour comes round with another marker.
_MARKERS = "os^Dv<>phX"
_DASHES = ("-", "--", ":", "-.", (0, (8, 2)), (0, (5, 1.5, 1, 1.5, 1, 1.5)))
_MOST_TICKS, _LABEL_CHARACTERS = 8, 40


def _look(sweep: Sweep, run: Run) -> dict[str, Any]:
    """A method keeps its colour and marker from one chart to the next."""
    number = list(grouped_by(sweep.runs, lambda each: each.method)).index(run.method)
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def _prepare(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xscale="log", xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid()


def sweep_chart(sweep: Sweep, setting: str) -> Picture | None:
    """A panel for each grid on which some method tries several values of `size` or of `sf`."""

    def value(run: Run) -> float:
        return getattr(run.settings, setting)

    runs = [run for run in sweep.runs if value(run) != "auto" and (setting == "size" or run.settings.depth != 1)]
    groups = grouped_by(runs, lambda run: run.label).values()
    swept = {group[0].grid for group in groups if len(set(map(value, group))) > 1}
    panels = grouped_by([run for run in runs if run.grid in swept], lambda run: run.grid)
    if not panels:
        return None
    figure, lines = Figure((min(WIDTH_INCHES, 5.6 * len(panels)), 2.8)), {}
    for axes, (grid, own) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        size_label = "cell size (degrees)" if grid == "uniform" else "bucket size (documents)"
        _prepare(axes, size_label if setting == "size" else "subdivision factor", FIGURE_NAMES[sweep.select_by])
        for method, group in grouped_by(own, lambda run: run.method).items():
            beams = grouped_by(group, lambda run: setting == "sf" and run.settings.beam)
            for number, (beam, members) in enumerate(beams.items()):
                bests = sorted(map(sweep.best, grouped_by(members, value).values()), key=value)
                points = list(map(value, bests)), [run.metrics["dev"][sweep.select_by] for run in bests]
                line = axes.plot(*points, linestyle=_DASHES[number % len(_DASHES)], **_look(sweep, group[0]))[0]
                lines[f"{method}, beam {beam}" if beam else method] = line
        ticks = sorted(set(map(value, own)))
        if len(ticks) <= _MOST_TICKS and np.diff(np.log(ticks)).min() > np.log(ticks[-1] / ticks[0]) / 12:
            axes.set_xticks(ticks)
        else:
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if ticks[-1] > 100 * ticks[0] else (1, 2, 5)))
        axes.set_title(f"{grid} grid")
    figure.legend(lines.values(), lines.keys(), loc="outside right center")
    against = "the size of the first level's cells" if setting == "size" else "the subdivision factor"
    caption = (
        f"Dev {FIGURE_NAMES[sweep.select_by]} against {against}. Where other settings vary too, each point is the "
        "best of them."
    )
    return picture(f"sweep-{setting}", caption, figure)


def curve_looks(sweep: Sweep, compared: list[System]) -> list[tuple[str, Any]]:
    """A colour and dashes for each system, no two alike while any are left. Only the first, the centre, is grey."""
    looks: list[tuple[str, Any]] = [(_CENTRE_COLOUR, "-")]
    for system in compared[1:]:
        colours = [_look(sweep, system.run)["color"]] if system.run else _COLOURS
        choices = [(colour, dashes) for own in (colours, _COLOURS) for dashes, colour in product(_DASHES, own)]
        looks.append(min(choices, key=looks.count))
    return looks


def error_chart(sweep: Sweep, compared: list[System]) -> Picture:
    figure = Figure((WIDTH_INCHES, max(3.6, 0.2 * len(compared))))
    axes, lines, labels = figure.subplots(), [], []
    _prepare(axes, "error (km)", f"{sweep.split} documents within this error (%)")
    most_km = max(2 * NEAR_KM, *(system.error_km.max() for system in compared))
    limits_km = np.geomspace(min(1, most_km / 5000), most_km, 300)
    for system, (colour, dashes) in zip(compared, curve_looks(sweep, compared), strict=True):
        within = np.searchsorted(np.sort(system.error_km), limits_km, side="right") / len(system.error_km)
        lines += axes.plot(limits_km, 100 * within, color=colour, linestyle=dashes)
        labels.append(system.run.label if system.run else printable(system.method)[:_LABEL_CHARACTERS])
    axes.axvline(NEAR_KM, color="#555555", linewidth=0.6)
    axes.annotate("161 km", (NEAR_KM, 100), (-3, -3), textcoords="offset points", ha="right", va="top")
    axes.set(xlim=limits_km[[0, -1]], ylim=(0, 100.5))
    figure.legend(lines, labels, loc="outside right center")
    caption = (
        f"The distribution of errors on {sweep.split}. A curve crosses the vertical line at its acc@161, and 50% at "
        "its median error."
    )
    return picture("error-distribution", caption, figure)
