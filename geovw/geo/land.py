"""The outlines that maps draw as land: Natural Earth's 1:50m countries (public domain), to 0.01 degrees."""

import gzip
import json
from importlib.resources import files

import numpy as np

STEPS_PER_DEGREE = 100


def packed_outlines() -> list[list[int]]:
    """Closed rings, each a longitude and a latitude and then the steps to each next point, in `STEPS_PER_DEGREE`.

    A ring that crosses the antimeridian runs past 180 degrees, and is there a second time for the map's other edge.
    """
    return json.loads(gzip.decompress(files("geovw").joinpath("data", "countries.json.gz").read_bytes()))


def outlines() -> list[np.ndarray]:
    """The same rings as `(n, 2)` longitudes and latitudes."""
    return [np.reshape(ring, (-1, 2)).cumsum(axis=0) / STEPS_PER_DEGREE for ring in packed_outlines()]
