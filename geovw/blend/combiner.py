"""The parts of a model that are fitted on dev, working together: from described candidates to answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from geovw.blend.calibration import Calibration, apply_calibration
from geovw.blend.cascade import Picks, Precision, fit_precision, settle
from geovw.blend.choose import Choice, ChoiceConstants, Tables, choose, tabulate
from geovw.blend.mixture import Blend, masses, scale_preference
from geovw.runtime.store import load, save

# Any less would be shown as a chance of 0.
_LEAST_ALTERNATIVE = 0.00005


class Candidates(NamedTuple):
    """Some documents' candidate sites, and all that is known about them. Every array has a row a document."""

    site: np.ndarray
    xyz_km: np.ndarray
    width_km: np.ndarray
    evidence: np.ndarray
    """`(documents, columns + 1, slots)`, of which the last column is 1."""
    pick_slot: np.ndarray
    pick_strength: np.ndarray
    unknown_share: np.ndarray
    blank: np.ndarray

    @property
    def picks(self) -> Picks:
        return Picks(self.pick_slot, self.pick_strength)


class Answers(NamedTuple):
    site: np.ndarray
    """`(documents, answers)`: the answer, then alternatives. -1 for a blank document, or where there are no more."""
    confidence: np.ndarray
    radius_km: np.ndarray
    unknown_share: np.ndarray


class ColumnNames(NamedTuple):
    names: np.ndarray


@dataclass(frozen=True)
class Combiner:
    settings: dict[str, Any]
    scales_km: np.ndarray
    columns: list[str]
    blend: Blend
    precision: Precision
    calibration: Calibration
    constants: ChoiceConstants

    @classmethod
    def unfitted(cls, settings: dict[str, Any], scales_km: np.ndarray, columns: dict[str, float]) -> "Combiner":
        """With the columns' own weights."""
        no_picks = np.zeros((0, 1 + len(settings["evidence"])))
        blend, precision = Blend.fixed(list(columns.values())), fit_precision(Picks(no_picks, no_picks), no_picks)
        return cls(settings, scales_km, list(columns), blend, precision, Calibration(), ChoiceConstants())

    @classmethod
    def open(cls, folder: Path, settings: dict[str, Any], scales_km: np.ndarray, columns: list[str]) -> "Combiner":
        """Weights go to columns by name, so a kind of evidence may reorder its columns or add more."""
        blend = load(folder, "blend", Blend).for_columns(load(folder, "columns", ColumnNames).names.tolist(), columns)
        precision, calibration = load(folder, "precision", Precision), load(folder, "calibration", Calibration)
        return cls(settings, scales_km, columns, blend, precision, calibration, load(folder, "choice", ChoiceConstants))

    def write(self, folder: Path) -> None:
        save(folder, "columns", ColumnNames(np.array(self.columns)))
        save(folder, "blend", self.blend)
        save(folder, "precision", self.precision)
        save(folder, "calibration", self.calibration)
        save(folder, "choice", self.constants)

    def aiming_at(self, aim: str) -> "Combiner":
        return replace(self, settings=self.settings | {"aim": aim})

    @cached_property
    def tables(self) -> Tables:
        return tabulate(self.scales_km, self.settings["aim"], self.calibration.median_km, self.constants)

    def preference(self, candidates: Candidates) -> np.ndarray:
        return scale_preference(candidates.site, candidates.width_km, self.scales_km, self.constants.least_preference)

    def masses(self, candidates: Candidates) -> np.ndarray:
        return masses(self.blend, candidates.evidence, self.preference(candidates))

    def forced_slots(self, candidates: Candidates) -> np.ndarray:
        """The slot that must answer for each document, or -1 where the blend chooses."""
        combine = self.settings["combine"]
        if combine in ("cascade", "vote"):
            same_km = self.constants.same_city_km if combine == "vote" else None
            return settle(self.precision, candidates.picks, candidates.xyz_km, same_km)
        return np.full(len(candidates.site), -1 if combine == "blend" else 0)

    def answer(self, candidates: Candidates, n_answers: int = 1) -> Answers:
        mass, forced = self.masses(candidates), self.forced_slots(candidates)
        return self.calibrated(candidates, choose(self.tables, candidates.xyz_km, mass, forced, n_answers))

    def calibrated(self, candidates: Candidates, choice: Choice) -> Answers:
        slots, near, raw_km = choice
        site = np.take_along_axis(candidates.site, slots, axis=1)
        site[(slots < 0) | candidates.blank[:, None]] = -1
        confidence = near.copy()
        first, radius_km = apply_calibration(self.calibration, near[:, 0].copy(), raw_km, candidates.unknown_share)
        confidence[:, 0] = first
        if slots.shape[1] > 1:
            # Alternatives share what the answer's confidence leaves, and come most probable first.
            rest = np.maximum(1 - near[:, 0], near[:, 1:].sum(axis=1) + np.finfo(np.float32).eps)
            order = 1 + np.argsort(-near[:, 1:], axis=1, kind="stable")
            site[:, 1:] = np.take_along_axis(site, order, axis=1)
            confidence[:, 1:] = np.take_along_axis(near, order, axis=1) * ((1 - first) / rest)[:, None]
            site[:, 1:][confidence[:, 1:] < _LEAST_ALTERNATIVE] = -1
        return Answers(site, confidence, radius_km, candidates.unknown_share)
