"""Rows of a spreadsheet that speak of its other rows: totals below them, and units above."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import columns
from geovw.corpus.checks import as_mask, usable_points
from geovw.corpus.values import cell_text
from geovw.geo.sphere import degrees_of

TOTAL, UNITS = "a row of totals", "a row of units"
# Sums are often shown to one decimal.
ROUNDING_DEGREES = 0.051
# The foot of a table starts this many rows above its last text, which may be a total's label or a note.
FOOT_ROWS = 2

# Not "Somme", "Suma" or "Soma", which are places too.
_LABELS = (
    "total,totals,grand total,subtotal,sub-total,sum,average,mean,total général,sous-total,moyenne,total general,"
    "promedio,total geral,totale,totaal,totalt,summa,summe,gesamt,gesamtsumme,zwischensumme,ergebnis,gesamtergebnis,"
    "insgesamt,mittelwert,razem,celkem,összesen,yhteensä,toplam,итого,всего,разом,σύνολο,المجموع,"
    "合计,合計,总计,總計,総計,小计,小計,합계"
)
_AROUND_LABEL = " *=-:："
_MAX_LABEL_BYTES = 30
_NO_LETTERS = re.compile(r"[\W\d]*")
_UNIT = re.compile(
    r"|[-–—]+|°.{0,2}|\(.*\)|\[.*\]|(?:decimal.)?deg(?:rees?)?(?:.(?:north|east|[NE]))?|dd|k?m|utc", re.I
)


class SummaryRows:
    """Finds them batch by batch. In any language, a last row whose point is the sum of those above is a total."""

    def __init__(self) -> None:
        self._n_rows = 0
        # Of latitudes, of longitudes, and of the points themselves: over all rows, and over those up to the last total.
        self._sums, self._sums_at_last_total = np.zeros(3), np.zeros(3)

    def find(self, raw: pa.Table, documents: pa.Table, roles: dict[str, str]) -> dict[str, list[int]]:
        """The positions of such rows in a table as it was read, which `documents` holds in `SCHEMA`."""
        names = columns.visible(raw.column_names)
        if len(names) < 2 or not len(raw):
            return {}
        table = raw.select(names)
        is_first, self._n_rows = not self._n_rows, self._n_rows + len(raw)
        units = [0] if is_first and _states_units(_row(table, 0), roles) else []
        return {UNITS: units, TOTAL: self._totals(table, documents, roles)}

    def _totals(self, table: pa.Table, documents: pa.Table, roles: dict[str, str]) -> list[int]:
        degrees = degrees_of(documents)
        is_located = np.isfinite(degrees).all(axis=1) & degrees.any(axis=1)
        terms = np.where(is_located[:, None], np.column_stack([degrees, is_located]), 0)
        is_labelled = _has_label(table.column(0)) | _has_label(documents["text"])
        is_usable = usable_points(documents)
        foot = np.flatnonzero(pc.binary_length(documents["text"]).to_numpy()).max(initial=0) - FOOT_ROWS
        totals, start = [], 0
        for row in sorted({*np.flatnonzero(is_labelled).tolist(), *np.flatnonzero(is_located)[-1:].tolist()}):
            self._sums += terms[start:row].sum(axis=0)
            cells = _row(table, row)
            has_words = not _NO_LETTERS.fullmatch(cells.get(roles.get("text", ""), ""))
            if is_labelled[row]:
                # Total is also a chain of petrol stations, so as a text it needs more against it.
                is_bare = not has_words or (not is_usable[row] and _has_only_numbers_beside_text(cells, roles))
                is_total = (row >= foot and is_bare) or self._adds_up(degrees[row], or_averages=True)
            else:
                is_total = self._adds_up(degrees[row], or_averages=False)
            if is_total:
                totals.append(row)
                self._sums_at_last_total = self._sums.copy()
            start = row + 1 if is_total else row
        self._sums += terms[start:].sum(axis=0)
        return totals

    def _adds_up(self, point: np.ndarray, *, or_averages: bool) -> bool:
        for *sums, n_points in (self._sums, self._sums - self._sums_at_last_total):
            divisors = (1, n_points) if or_averages else (1,)
            if n_points > 1 and any(np.allclose(point, np.divide(sums, by), 0, ROUNDING_DEGREES) for by in divisors):
                return True
        return False


def _row(table: pa.Table, row: int) -> dict[str, str]:
    [cells] = table.slice(row, 1).to_pylist()
    return {name: (cell_text(cell) or "").strip() for name, cell in cells.items()}


def _has_label(cells: pa.ChunkedArray) -> np.ndarray:
    is_short = as_mask(pc.less_equal(pc.binary_length(cells), _MAX_LABEL_BYTES))
    words = pc.utf8_lower(pc.utf8_trim(cells.filter(is_short), _AROUND_LABEL))
    has_label = np.zeros(len(cells), bool)
    has_label[is_short] = as_mask(pc.is_in(words, pa.array(_LABELS.split(","), words.type)))
    return has_label


def _has_only_numbers_beside_text(cells: dict[str, str], roles: dict[str, str]) -> bool:
    """And no id, which a total would not have."""
    others = (cell for name, cell in cells.items() if name != roles.get("text"))
    return not cells.get(roles.get("id", "")) and all(map(_NO_LETTERS.fullmatch, others))


def _states_units(cells: dict[str, str], roles: dict[str, str]) -> bool:
    return all(cells.get(roles.get(axis, "")) for axis in ("lat", "lon")) and all(map(_UNIT.fullmatch, cells.values()))
