"""The point and the radius of a place, from its outline or from points that are spread over it."""

from typing import NamedTuple

import numpy as np
import shapely

from geovw.geo import sphere

_SAMPLES = 1_000
_SHARE_WITHIN = 0.75
_LINE_STEP_DEGREES = 0.05
_INLAND_DEGREES = 0.1


class Extent(NamedTuple):
    lat: float
    lon: float
    radius_km: float


def of_points(degrees: np.ndarray, weights: np.ndarray | None = None, centre: np.ndarray | None = None) -> Extent:
    """The radius is that of a disc with as large a share of itself near the centre. So far islands hardly count."""
    weights = np.ones(len(degrees)) if weights is None else weights
    centre = _mean(degrees, weights) if centre is None else centre
    within_km = np.quantile(_km_from(centre, degrees), _SHARE_WITHIN, weights=weights, method="inverted_cdf")
    return Extent(*map(float, centre), float(within_km / np.sqrt(_SHARE_WITHIN)))


def of_outline(outline: shapely.Geometry, centre: np.ndarray | None = None) -> Extent:
    """The point is `centre`, or else the middle of the main landmass, moved inside the outline if it is not."""
    if outline.area == 0:
        return _of_line(outline)
    parts = [part for part in shapely.get_parts(outline) if part.area > 0]
    samples = [_grid_within(part, np.sqrt(outline.area / _SAMPLES)) for part in parts]
    largest = int(np.argmax(shapely.area(parts)))
    if not len(samples[largest]):
        samples[largest] = shapely.get_coordinates(parts[largest].point_on_surface())[:, ::-1]
    degrees = np.vstack(samples)
    if centre is None:
        main = samples[largest] if 2 * len(samples[largest]) > len(degrees) else degrees
        centre = _mean(main, _cell_areas(main))
    if not shapely.contains_xy(outline, *centre[::-1]):
        inland = degrees[shapely.contains_xy(outline.simplify(0.02).buffer(-_INLAND_DEGREES), *degrees.T[::-1])]
        centre = _nearest(centre, inland if len(inland) > len(degrees) / 4 else degrees)
    return of_points(degrees, _cell_areas(degrees), centre)


def _of_line(line: shapely.Geometry) -> Extent:
    degrees = shapely.get_coordinates(line.simplify(_LINE_STEP_DEGREES).segmentize(_LINE_STEP_DEGREES))[:, ::-1]
    return of_points(degrees, centre=_nearest(sphere.centre(degrees), degrees))


def _grid_within(polygon: shapely.Polygon, step_degrees: float) -> np.ndarray:
    west, south, east, north = np.ceil(np.array(polygon.bounds) / step_degrees)
    lon, lat = step_degrees * np.mgrid[west:east, south:north].reshape(2, -1)
    return np.column_stack([lat, lon])[shapely.contains_xy(polygon, lon, lat)]


def _cell_areas(degrees: np.ndarray) -> np.ndarray:
    return np.cos(np.radians(degrees[:, 0]))


def _mean(degrees: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return sphere.to_degrees(weights @ sphere.to_vectors(degrees))


def _km_from(centre: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    cosines = sphere.to_vectors(degrees) @ sphere.to_vectors(centre)
    return sphere.EARTH_RADIUS_KM * np.arccos(cosines.clip(-1, 1))


def _nearest(centre: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    return degrees[_km_from(centre, degrees).argmin()]
