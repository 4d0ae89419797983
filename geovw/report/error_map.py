"""A map of where a model's errors fall."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from geovw.report.basemap import DATA, View, draw_land
from geovw.report.drawing import WIDTH_INCHES, Picture, picture
from geovw.report.runs import Run

# With the narrowest view, of one degree, a hexagon is still wider than the 0.01 degrees to which people are shown.
_HEXAGONS_ACROSS = 80
_SHAPE, _LEAST_KM = 2.0, 0.1


def error_map(run: Run, split: str) -> Picture:
    predictions = run.predictions(split)
    gold = run.job.degrees(predictions["row"].to_numpy())
    error_km = np.maximum(predictions["error_km"].to_numpy(), _LEAST_KM)
    figure, view = Figure((WIDTH_INCHES, 3.5)), View.around(gold, _SHAPE)
    axes, (x, y) = figure.subplots(), view.points(gold).T
    low, high = np.log10(np.percentile(error_km, [20, 95]))
    hexagons = axes.hexbin(
        x,
        y,
        C=error_km,
        reduce_C_function=np.median,
        gridsize=(_HEXAGONS_ACROSS, round(_HEXAGONS_ACROSS / _SHAPE / np.sqrt(3))),
        extent=(view.west, view.east, view.south, view.north),
        norm=LogNorm(10 ** np.floor(low), 10 ** max(np.ceil(high), np.floor(low) + 1)),
        cmap="plasma_r",
        linewidths=0,
        zorder=DATA,
    )
    draw_land(axes, view)
    bar = figure.colorbar(hexagons, label="median error (km)", format="{x:,g}", extend="both", shrink=0.8, pad=0.02)
    bar.minorticks_off()
    caption = (
        f"The median error of the {split} documents that truly lie in each hexagon, under the best model on dev: "
        f"{run.label} ({run.parameters})."
    )
    return picture("error-map", caption, figure)
