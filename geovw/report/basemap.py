"""A panel with land on it, in equirectangular projection, about any part of the Earth."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from geovw.geo.land import outlines
from geovw.geo.sphere import centre
from geovw.maps.towns import all_towns

LAND, DATA, BORDERS, MARKS = -3, -2, -1, 3
"""The layers. Those below 0 are saved as one image, since coasts as vectors would take a megabyte a panel."""
_LEAST_SPAN_DEGREES, _WIDEST_REGION_DEGREES, _MARGIN, _MOST_STRETCHED_LAT = 1.0, 200.0, 1.15, 65
HALO = [withStroke(linewidth=2, foreground="white")]
_TOWNS_TRIED, _NAME_COLOUR = 150, "#333333"
# Half the width and height that a town's name may take, as shares of the panel's.
_NAME_ROOM = np.array([0.12, 0.09])


class View(NamedTuple):
    """In degrees. A view across the antimeridian runs past 180."""

    west: float
    east: float
    south: float
    north: float
    stretch: float
    """How much longer a degree of latitude is drawn than one of longitude."""

    @classmethod
    def around(cls, degrees: np.ndarray, shape: float) -> "View":
        """The points with a margin, in a view `shape` times as wide as high; or the world, if they span most of it."""
        points = _beside(degrees, centre(degrees)[1])
        (lon, lat), (width, height) = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
        stretch = 1 / np.cos(np.radians(min(abs(lat), _MOST_STRETCHED_LAT)))
        width = max(_MARGIN * max(width, height * stretch * shape), _LEAST_SPAN_DEGREES)
        if width > _WIDEST_REGION_DEGREES:
            return cls(-180, 180, -90, 90, 360 / 180 / shape)
        height = width / stretch / shape
        lat = np.clip(lat, height / 2 - 90, 90 - height / 2)
        return cls(lon - width / 2, lon + width / 2, lat - height / 2, lat + height / 2, stretch)

    def points(self, degrees: np.ndarray) -> np.ndarray:
        """Latitudes and longitudes as `(n, 2)` x and y."""
        return _beside(degrees, (self.west + self.east) / 2)

    def holds(self, degrees: np.ndarray) -> np.ndarray:
        x, y = self.points(degrees).T
        return (self.west <= x) & (x <= self.east) & (self.south <= y) & (y <= self.north)

    @property
    def shifts(self) -> list[np.ndarray]:
        """What to add to shapes so that each copy of the world in view has them."""
        turns = range(int(np.floor((self.west + 180) / 360)), int(np.ceil((self.east + 180) / 360)))
        return [np.array([360.0 * turn, 0]) for turn in turns]


def _beside(degrees: np.ndarray, lon: float) -> np.ndarray:
    return np.column_stack([(degrees[:, 1] - lon + 180) % 360 + lon - 180, degrees[:, 0]])


def draw_land(axes: Axes, view: View) -> None:
    low, high = (view.west, view.south), (view.east, view.north)
    rings = [ring + shift for shift in view.shifts for ring in outlines()]
    rings = [ring for ring in rings if (ring.max(axis=0) >= low).all() and (ring.min(axis=0) <= high).all()]
    axes.add_collection(PolyCollection(rings, facecolor="#e9e7e2", linewidth=0, zorder=LAND), autolim=False)
    axes.add_collection(LineCollection(rings, color="#4a4a4a", linewidth=0.25, zorder=BORDERS), autolim=False)
    axes.set(xlim=(view.west, view.east), ylim=(view.south, view.north), aspect=view.stretch, rasterization_zorder=0)
    axes.tick_params(labelsize=7, length=2, width=0.5, colors="#444444")
    for axis, sides in ((axes.xaxis, "WE"), (axes.yaxis, "SN")):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 3, 5, 6, 10]))
        axis.set_major_formatter(partial(compass, sides=sides))


def name_towns(axes: Axes, view: View, clear_of: np.ndarray) -> None:
    """The largest towns in view that have room. `clear_of` is `(n, 2)` x and y of what their names must not cover."""
    if view.east - view.west > _WIDEST_REGION_DEGREES:
        return
    towns = all_towns()
    degrees = np.column_stack([towns["lat"].to_numpy(), towns["lon"].to_numpy()])
    in_view = np.flatnonzero(view.holds(degrees))[:_TOWNS_TRIED]
    corner, size = np.array([view.west, view.south]), np.array([view.east - view.west, view.north - view.south])
    taken, named = (clear_of - corner) / size, np.zeros((0, 2))
    for town, point in zip(in_view, view.points(degrees[in_view]), strict=True):
        at = (point - corner) / size
        has_room = (np.abs(taken - at) > _NAME_ROOM).any(axis=1).all() and (np.abs(at - 0.5) < 0.5 - _NAME_ROOM).all()
        if has_room and (np.abs(named - at) > 2 * _NAME_ROOM).any(axis=1).all():
            named = np.vstack([named, at])
            axes.plot(*point, marker="o", markersize=1.8, color=_NAME_COLOUR)
            look: dict[str, Any] = {"fontsize": 6, "color": _NAME_COLOUR, "ha": "center", "path_effects": HALO}
            axes.annotate(towns["name"][town].as_py(), tuple(point), (0, 2.5), textcoords="offset points", **look)


def compass(degrees: float, _tick: int = 0, *, sides: str) -> str:
    """
    >>> compass(190, sides="WE"), compass(0, sides="SN")
    ('170°W', '0°')
    """
    degrees = round((degrees + 180) % 360 - 180, 6)
    return f"{abs(degrees):g}°{sides[int(degrees > 0)] if degrees % 180 else ''}"
