"""Fitting a model's blend and confidence on held-out documents."""

from dataclasses import replace

import numpy as np

from geovw.blend.calibration import DISTANCES_KM, fit_calibration
from geovw.blend.cascade import Picks, fit_precision
from geovw.blend.choose import arc_km, chances, choose, within_km
from geovw.blend.combiner import Answers, Candidates, Combiner
from geovw.blend.fallback import fit_fallback
from geovw.blend.fit import Examples, fit_blend
from geovw.blend.mixture import component_density
from geovw.geo.sphere import EARTH_RADIUS_KM, NEAR_KM, to_vectors

MAX_DOCUMENTS = 10_000
_LEAST_MEDIAN_KM = 0.1


def fit_combiner(
    start: Combiner, candidates: Candidates, gold_degrees: np.ndarray, owner: np.ndarray, threads: int
) -> tuple[Combiner, Answers]:
    """Also returns cross-fitted answers: each document's comes from a fit on the other half, divided by `owner`."""
    if not len(owner):
        return start, start.answer(candidates)
    gold_km = (EARTH_RADIUS_KM * to_vectors(gold_degrees)).astype(np.float32)
    squared_km = np.square(candidates.xyz_km - gold_km[:, :, None]).sum(axis=1)
    error_km, fold = arc_km(squared_km), np.unique(owner, return_inverse=True)[1] % 2
    density = component_density(squared_km, start.scales_km)
    blend, mass = fit_blend(
        start.blend, Examples(candidates.evidence, start.preference(candidates), density), fold, threads
    )

    pick_error_km, forced = np.take_along_axis(error_km, candidates.pick_slot, axis=1), np.empty(len(owner), np.int64)
    for rows in (fold == 0, fold == 1):
        of_others = fit_precision(Picks(*(array[~rows] for array in candidates.picks)), pick_error_km[~rows])
        forced[rows] = replace(start, precision=of_others).forced_slots(candidates)[rows]

    standalone = candidates.standalone_mass
    fallback = fit_fallback(mass, standalone, candidates.typicality, candidates.unknown_share, error_km)
    fitted = replace(start, blend=blend, fallback=fallback, precision=fit_precision(candidates.picks, pick_error_km))
    familiarity = fitted.fall_back(candidates, mass)

    # The aim `median` needs to know about where the median lies.
    tables = start.tables if start.settings["aim"] == "balanced" else start.aiming_at("balanced").tables
    choice = choose(tables, candidates.xyz_km, mass, forced, 1)
    median_km = max(float(np.median(np.take_along_axis(error_km, choice.slots, axis=1))), _LEAST_MEDIAN_KM)
    fitted = replace(fitted, calibration=start.calibration._replace(median_km=median_km))
    if start.settings["aim"] != "balanced":
        choice = choose(fitted.tables, candidates.xyz_km, mass, forced, 1)
    near = chances(within_km(tables, DISTANCES_KM), candidates.xyz_km, mass, choice.slots).squeeze(axis=2)
    near[DISTANCES_KM == NEAR_KM] = choice.near.ravel()
    answer_error_km = np.take_along_axis(error_km, choice.slots, axis=1).ravel()
    calibration = fit_calibration(fitted.calibration, near, choice.radius_km, familiarity, answer_error_km)
    fitted = replace(fitted, calibration=calibration)
    return fitted, fitted.calibrated(candidates, mass, choice, familiarity, NEAR_KM)
