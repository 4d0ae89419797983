"""The parts of a model that are fitted on dev, working together: from described candidates to answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from geovw.blend.calibration import Calibration, Familiarity, confidence_of, line_at, radius_of
from geovw.blend.cascade import Picks, Precision, fit_precision, settle
from geovw.blend.choose import Choice, ChoiceConstants, Tables, chances, choose, tabulate, within_km
from geovw.blend.fallback import Fallback, fall_back
from geovw.blend.mixture import Blend, masses, scale_preference
from geovw.geo.sphere import NEAR_KM
from geovw.runtime.store import load, save

# Any less would be shown as a chance of 0.
_LEAST_ALTERNATIVE = 0.00005


class Candidates(NamedTuple):
    """Some documents' candidate sites, and all that is known about them. Every array has a row a document."""

    site: np.ndarray
    offset_km: np.ndarray
    """`(documents, slots, 3)`: how far from its site a candidate lies, as in "30 km south of Nelson"."""
    xyz_km: np.ndarray
    """`(documents, 3, slots)`, offsets included."""
    width_km: np.ndarray
    standalone_mass: np.ndarray
    """`(documents, scales, slots)`: the opinion of the evidence that holds for any kind of text."""
    evidence: np.ndarray
    """`(documents, columns + 1, slots)`, of which the last column is 1."""
    pick_slot: np.ndarray
    pick_strength: np.ndarray
    typicality: np.ndarray
    unknown_share: np.ndarray
    blank: np.ndarray

    @property
    def picks(self) -> Picks:
        return Picks(self.pick_slot, self.pick_strength)


class Answers(NamedTuple):
    site: np.ndarray
    """`(documents, answers)`: the answer, then alternatives. -1 for a blank document, or where there are no more."""
    offset_km: np.ndarray
    """`(documents, answers, 3)`, to be added to the sites' positions."""
    confidence: np.ndarray
    radius_km: np.ndarray
    unknown_share: np.ndarray
    reasons: np.ndarray = np.zeros(0)
    """If they were asked for: each document's words and its place names, as two strings."""


class ColumnNames(NamedTuple):
    names: np.ndarray


def save_blend(folder: Path, name: str, blend: Blend, columns: list[str]) -> None:
    save(folder, name, blend)
    save(folder, f"{name}_columns", ColumnNames(np.array(columns)))


def load_blend(folder: Path, name: str, columns: list[str]) -> Blend:
    """Weights go to columns by name, so a kind of evidence may reorder its columns or add more."""
    saved = load(folder, f"{name}_columns", ColumnNames).names.tolist()
    return load(folder, name, Blend).for_columns(saved, columns)


@dataclass(frozen=True)
class Combiner:
    settings: dict[str, Any]
    scales_km: np.ndarray
    columns: list[str]
    blend: Blend
    precision: Precision
    calibration: Calibration
    fallback: Fallback
    constants: ChoiceConstants

    @classmethod
    def unfitted(cls, settings: dict[str, Any], scales_km: np.ndarray, columns: dict[str, float]) -> "Combiner":
        """With the columns' own weights."""
        no_picks = np.zeros((0, 1 + len(settings["evidence"])))
        blend, precision = Blend.fixed(list(columns.values())), fit_precision(Picks(no_picks, no_picks), no_picks)
        return cls(settings, scales_km, list(columns), blend, precision, Calibration(), Fallback(), ChoiceConstants())

    @classmethod
    def open(cls, folder: Path, settings: dict[str, Any], scales_km: np.ndarray, columns: list[str]) -> "Combiner":
        blend = load_blend(folder, "blend", columns)
        precision, calibration = load(folder, "precision", Precision), load(folder, "calibration", Calibration)
        fallback, constants = load(folder, "fallback", Fallback), load(folder, "choice", ChoiceConstants)
        return cls(settings, scales_km, columns, blend, precision, calibration, fallback, constants)

    def write(self, folder: Path) -> None:
        save_blend(folder, "blend", self.blend, self.columns)
        save(folder, "precision", self.precision)
        save(folder, "calibration", self.calibration)
        save(folder, "fallback", self.fallback)
        save(folder, "choice", self.constants)

    def aiming_at(self, aim: str) -> "Combiner":
        return replace(self, settings=self.settings | {"aim": aim})

    @cached_property
    def tables(self) -> Tables:
        return tabulate(self.scales_km, self.settings["aim"], self.calibration.median_km, self.constants)

    @cached_property
    def _usual_line(self) -> tuple[float, float]:
        return line_at(self.calibration, NEAR_KM)

    def preference(self, candidates: Candidates) -> np.ndarray:
        return scale_preference(candidates.site, candidates.width_km, self.scales_km, self.constants.least_preference)

    def masses(self, candidates: Candidates) -> np.ndarray:
        return masses(self.blend, candidates.evidence, self.preference(candidates))

    def fall_back(self, candidates: Candidates, mass: np.ndarray) -> Familiarity:
        """Change the blend's `mass` in place for the documents that are strange to it."""
        unknown_share = candidates.unknown_share
        strangeness = fall_back(self.fallback, mass, candidates.standalone_mass, candidates.typicality, unknown_share)
        return Familiarity(unknown_share, strangeness)

    def forced_slots(self, candidates: Candidates) -> np.ndarray:
        """The slot that must answer for each document, or -1 where the blend chooses."""
        combine = self.settings["combine"]
        if combine in ("cascade", "vote"):
            same_km = self.constants.same_city_km if combine == "vote" else None
            return settle(self.precision, candidates.picks, candidates.xyz_km, same_km)
        return np.full(len(candidates.site), -1 if combine == "blend" else 0)

    def answer(self, candidates: Candidates) -> Answers:
        mass = self.masses(candidates)
        return self.answer_from(candidates, mass, self.fall_back(candidates, mass))

    def answer_from(
        self, candidates: Candidates, mass: np.ndarray, familiarity: Familiarity, top: int = 1, near_km: float = NEAR_KM
    ) -> Answers:
        """`near_km` changes the confidence alone, and not the points or the radius."""
        choice = choose(self.tables, candidates.xyz_km, mass, self.forced_slots(candidates), top)
        return self.calibrated(candidates, mass, choice, familiarity, near_km)

    def calibrated(
        self, candidates: Candidates, mass: np.ndarray, choice: Choice, familiarity: Familiarity, near_km: float
    ) -> Answers:
        slots, near, raw_km = choice
        first = confidence_of(self.calibration, self._usual_line, near[:, 0], familiarity)
        radius_km = radius_of(self.calibration, first, raw_km, familiarity)
        if near_km != NEAR_KM:
            (near,) = chances(within_km(self.tables, np.array([near_km])), candidates.xyz_km, mass, slots)
            first = confidence_of(self.calibration, line_at(self.calibration, near_km), near[:, 0], familiarity)
        confidence = near.copy()
        confidence[:, 0] = first
        if slots.shape[1] > 1:
            # Alternatives share what the answer's confidence leaves, and come most probable first.
            rest = np.maximum(1 - near[:, 0], near[:, 1:].sum(axis=1) + np.finfo(np.float32).eps)
            order = 1 + np.argsort(-near[:, 1:], axis=1, kind="stable")
            confidence[:, 1:] = np.take_along_axis(near, order, axis=1) * ((1 - first) / rest)[:, None]
            likely = confidence[:, 1:] >= _LEAST_ALTERNATIVE
            slots = np.column_stack([slots[:, 0], np.where(likely, np.take_along_axis(slots, order, axis=1), -1)])
        chosen = np.arange(len(slots))[:, None], slots
        site = np.where((slots < 0) | candidates.blank[:, None], -1, candidates.site[chosen])
        return Answers(site, candidates.offset_km[chosen], confidence, radius_km, candidates.unknown_share)
