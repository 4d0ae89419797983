"""Fitting a model's blend and confidence on held-out documents."""

import numpy as np

from geovw.blend.calibration import Calibration, fit_calibration
from geovw.blend.cascade import Picks, fit_precision
from geovw.blend.choose import choose, component_density, tabulate
from geovw.blend.fit import Examples, fit_blend
from geovw.blend.mixture import Blend
from geovw.geo.sphere import EARTH_RADIUS_KM, to_vectors
from geovw.model.locator import Answers, Combiner, Examined, Locator, calibrated

MAX_DOCUMENTS = 10_000


def fit_combiner(
    locator: Locator, examined: Examined, gold_degrees: np.ndarray, owner: np.ndarray, start: Blend | None, threads: int
) -> tuple[Combiner, Answers]:
    """Also returns cross-fitted answers: each document's comes from a fit on the other half, divided by `owner`."""
    gold_km = (EARTH_RADIUS_KM * to_vectors(gold_degrees)).astype(np.float32)
    squared_km = np.square(examined.xyz_km - gold_km[:, :, None]).sum(axis=1)
    half_chord = np.minimum(np.sqrt(squared_km) / (2 * EARTH_RADIUS_KM), 1)
    error_km, everyone = 2 * EARTH_RADIUS_KM * np.arcsin(half_chord), np.arange(len(owner))
    fold = np.unique(owner, return_inverse=True)[1] % 2

    examples = Examples(examined.evidence, examined.preference, component_density(squared_km, locator.sites.scales_km))
    blend, mass = fit_blend(start or Blend.fixed(locator.fixed_weights), examples, fold, threads)
    pick_error_km = np.take_along_axis(error_km, examined.pick_slot, axis=1)
    forced = np.empty(len(owner), np.int64)
    for rows in (fold == 0, fold == 1):
        others = fit_precision(Picks(*(array[~rows] for array in examined.picks)), pick_error_km[~rows])
        forced[rows] = locator.forced_slots(examined, others)[rows]

    calibration = Calibration()
    slots, near, raw_km = choose(tabulate(locator.sites.scales_km, "balanced", 0), examined.xyz_km, mass, forced, 1)
    if len(owner):
        median_km = max(float(np.median(error_km[everyone, slots[:, 0]])), 0.1)
        if locator.aim != "balanced":
            tables = locator.tables(Calibration(median_km=median_km))
            slots, near, raw_km = choose(tables, examined.xyz_km, mass, forced, 1)
        answer_error_km = error_km[everyone, slots[:, 0]]
        calibration = fit_calibration(near.ravel(), raw_km, examined.unknown_share, answer_error_km, median_km)
    combiner = Combiner(blend, fit_precision(examined.picks, pick_error_km), calibration)
    return combiner, calibrated(examined, slots, near, raw_km, calibration)
