"""Which of a table's rows get an answer, and what is written in which of its columns."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw import __version__
from geovw.corpus import KEEP_PREFIX, columns, values
from geovw.corpus.columns import LINE, find_column
from geovw.corpus.read import FILLED_COLUMN
from geovw.errors import GeovwError
from geovw.model.prediction import Prediction

MARK_PREFIX = "geovw_"
_SHOWN_ANSWERS = ("radius_km", "confidence", "place", "place_km", "country", "words", "place_names")
_DARWIN_CORE_UNCERTAINTY = "coordinateUncertaintyInMeters"
_TWO_NUMBERS = re.compile(r"[\s(\[]*(?P<first>-?\d+(?:[.,]\d+)?)[\s,;/]+-?\d[\d.,\s)\]]*")
_THOUSANDS = r"(?:^|[\s(])-?\d{4}"
_LITTLE_ENDIAN_WKB_POINT = b"\x01\x01\x00\x00\x00"
_UNSURE_BELOW = 0.5


class Additions(NamedTuple):
    """A batch of the user's rows, and what to add to them."""

    typed: pa.Table
    """Every column, as it was read."""
    lines: list[int]
    """Where each row starts in the file, from 1."""
    cells: dict[str, pa.Array]
    """By column, which may be a new one: a value for each row, or null to leave its cell alone."""
    coordinate_columns: list[str]

    @property
    def new_columns(self) -> list[str]:
        return [name for name in self.cells if name not in self.typed.column_names]

    def changes(self) -> dict[int, dict[str, Any]]:
        """By line, the new values of each row that has any."""
        rows = zip(self.lines, pa.table(self.cells).to_pylist(), strict=True)
        changes = {line: {name: new for name, new in row.items() if new is not None} for line, row in rows}
        return {line: change for line, change in changes.items() if change}

    def places(self) -> list[int]:
        """Where each column of `cells` stands in the filled table, from 0."""
        names = [*self.typed.column_names, *self.new_columns]
        return [names.index(name) for name in self.cells]


class Filling:
    """Turns batches that were read `whole` into their additions."""

    def __init__(self, prediction: Prediction, source: Path, roles: dict[str, str]) -> None:
        """`roles` has the table's own names for `lat` and `lon`, or for `point`, if it has such columns."""
        self.prediction, self.source, self.roles = prediction, source, roles
        self._counts = Counter[str]()
        self._point_pattern: str | None = None

    def over(self, batches: Iterable[pa.Table]) -> Iterator[Additions]:
        return map(self._additions, self.prediction.surveyed(batches))

    def summary(self) -> list[str]:
        counts = self._counts
        remarks = {
            "unsure": f"of those filled are less than {_UNSURE_BELOW:.0%} sure; --min-confidence leaves such blank",
            "unanswered": "stay blank, for want of a text or of confidence",
            "unusable": "stay as typed, with coordinates that are incomplete or unusable",
        }
        lines = [f"Filled {counts['filled']:,} of {counts['rows']:,} rows; {counts['located']:,} had coordinates."]
        return lines + [f"{counts[kind]:,} {remark}." for kind, remark in remarks.items() if counts[kind]]

    def _additions(self, batch: pa.Table) -> Additions:
        kept = [name for name in batch.column_names if name.startswith(KEEP_PREFIX)]
        typed = batch.select(kept).rename_columns([name.removeprefix(KEEP_PREFIX) for name in kept])
        is_darwin_core = columns.is_darwin_core(typed.column_names)
        names = self._coordinate_columns(is_darwin_core)
        is_located = batch["lat"].is_valid().to_numpy()
        if not self._counts["located"]:
            _check_degrees(self.source, typed, names, is_located)
        is_wanted = ~is_located & np.all([_are_blank(typed, name) for name in names], axis=0)
        answers = pa.table(self.prediction.answers(batch.filter(is_wanted)))
        is_filled = is_wanted.copy()
        is_filled[is_wanted] = answers["lat"].is_valid().to_numpy()
        answers = answers.filter(answers["lat"].is_valid())
        self._count(is_located, is_wanted, answers)

        added = self._coordinates(names, answers, typed, batch) | {FILLED_COLUMN: pa.repeat(True, len(answers))}
        for name in filter(answers.column_names.__contains__, _SHOWN_ANSWERS):
            # An empty text clears what an earlier filling left in a row that has been blanked since.
            added[MARK_PREFIX + name] = (
                answers[name].fill_null("") if answers[name].type == pa.string() else answers[name]
            )
        cells = {name: _spread(column, is_filled) for name, column in added.items()}
        if is_darwin_core:
            was_filled = ~_are_blank(typed, FILLED_COLUMN)
            for name, column in self._darwin_core(answers, typed.column_names).items():
                cells[name] = pc.if_else(was_filled | _are_blank(typed, name), _spread(column, is_filled), None)
        return Additions(typed, batch[LINE].to_pylist(), cells, names)

    def _coordinate_columns(self, is_darwin_core: bool) -> list[str]:
        if "point" in self.roles:
            return [self.roles["point"]]
        lat, lon = ("decimalLatitude", "decimalLongitude") if is_darwin_core else ("lat", "lon")
        return [self.roles.get("lat", lat), self.roles.get("lon", lon)]

    def _coordinates(
        self, names: list[str], answers: pa.Table, typed: pa.Table, batch: pa.Table
    ) -> dict[str, pa.Array]:
        if "point" not in self.roles:
            return dict(zip(names, [answers["lat"], answers["lon"]], strict=True))
        (name,) = names
        points = zip(answers["lat"].to_pylist(), answers["lon"].to_pylist(), strict=True)
        if is_binary(typed[name]):
            shapes = [_LITTLE_ENDIAN_WKB_POINT + struct.pack("<dd", lon, lat) for lat, lon in points]
            return {name: pa.array(shapes, pa.binary())}
        self._point_pattern = pattern = self._point_pattern or _point_pattern(typed[name], batch)
        return {name: pa.array([pattern.format(lat=lat, lon=lon) for lat, lon in points], pa.string())}

    def _darwin_core(self, answers: pa.Table, names: list[str]) -> dict[str, pa.Array]:
        """The uncertainty, and whichever terms about a georeference the table has a column for."""
        metres = pc.round(pc.multiply(answers["radius_km"], values.METRES_PER_KM)).cast(pa.int64())
        cells = {find_column(_DARWIN_CORE_UNCERTAINTY, names) or _DARWIN_CORE_UNCERTAINTY: metres}
        terms = {
            "geodeticDatum": "EPSG:4326",
            "georeferenceProtocol": f"geovw {__version__}, model {self.prediction.model.id}",
            "georeferenceVerificationStatus": "requires verification",
        }
        for term, text in terms.items():
            if name := find_column(term, names):
                cells[name] = pa.repeat(text, len(answers))
        return cells

    def _count(self, is_located: np.ndarray, is_wanted: np.ndarray, answers: pa.Table) -> None:
        self._counts.update(
            rows=len(is_wanted),
            located=int(is_located.sum()),
            filled=len(answers),
            unsure=int((answers["confidence"].to_numpy() < _UNSURE_BELOW).sum()),
            unanswered=int(is_wanted.sum()) - len(answers),
            unusable=int((~is_located & ~is_wanted).sum()),
        )


def is_binary(column: values.Column) -> bool:
    return column.type in (pa.binary(), pa.large_binary())


def _check_degrees(source: Path, typed: pa.Table, names: list[str], is_located: np.ndarray) -> None:
    """Refuse to add degrees to columns that mostly hold the metres of some projection."""
    for name in set(names) & set(typed.column_names):
        is_large = pc.match_substring_regex(values.as_strings(typed[name]), _THOUSANDS).fill_null(False)
        if (np.asarray(is_large) & ~is_located).sum() > is_located.sum():
            raise GeovwError(
                f"{source}: --fill writes degrees, but {name!r} holds numbers like {typed[name].filter(is_large)[0]}. "
                "Convert the table to EPSG:4326, or blank those cells if they stand for no value."
            )


def _are_blank(typed: pa.Table, name: str) -> np.ndarray:
    """For each row. A column that the table lacks is blank throughout."""
    if name not in typed.column_names:
        return np.ones(len(typed), bool)
    if is_binary(typed[name]):
        return typed[name].is_null().to_numpy()
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(values.as_strings(typed[name]).fill_null("")))
    return np.asarray(pc.is_in(cells, pa.array(values.NO_VALUE)))


def _spread(column: pa.Array | pa.ChunkedArray, is_filled: np.ndarray) -> pa.Array:
    """From a value for each filled row to one for each row, null for the others."""
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return whole.take(pa.array(np.cumsum(is_filled) - 1, mask=~is_filled))


def _point_pattern(cells: pa.ChunkedArray, batch: pa.Table) -> str:
    """How a column of points is written, going by its first: as two numbers in their order, or else as WKT."""
    row = pc.index(batch["lat"].is_valid(), True).as_py()
    pair = _TWO_NUMBERS.fullmatch(str(cells[row].as_py())) if row >= 0 else None
    if pair is None:
        return "POINT ({lon} {lat})"
    first = float(pair["first"].replace(",", "."))
    is_lon_first = abs(first - batch["lon"][row].as_py()) < abs(first - batch["lat"][row].as_py())
    return "{lon}, {lat}" if is_lon_first else "{lat}, {lon}"
