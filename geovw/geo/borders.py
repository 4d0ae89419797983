"""The country and the region that a point lies in, from a run-length-coded map with a cell a minute of arc."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from geovw.runtime.files import digest
from geovw.runtime.sources import code_digest
from geovw.runtime.store import cached

if TYPE_CHECKING:
    import pyarrow as pa

BORDERS_FILE = Path(__file__).parents[1] / "data" / "borders.parquet"
CELLS_PER_DEGREE = 60
N_ROWS, N_COLUMNS = 180 * CELLS_PER_DEGREE, 360 * CELLS_PER_DEGREE
TERRITORIAL_SEA_KM = 22.2
"""Twelve nautical miles. Up to here the sea belongs to the nearest coast."""
NO_TERRITORY = 0


class Borders(NamedTuple):
    """Rows of cells run from the south, and columns from 180 degrees west. A run is cells of one row and territory."""

    first_run: np.ndarray
    """Row r is the runs from `first_run[r]` up to `first_run[r + 1]`."""
    run_column: np.ndarray
    """Where each run begins."""
    run_territory: np.ndarray
    code: np.ndarray
    """For each territory, in order: `US.TX` for a region, `MC.` for land in no known region, `.` for the high seas."""

    def territories(self, degrees: np.ndarray) -> np.ndarray:
        """The territory of each point.

        >>> borders = load_borders()
        >>> borders.code[borders.territories(np.array([[48.86, -113.44], [30.0, -40.0]]))].tolist()
        [b'US.MT', b'.']
        """
        row, column = np.divmod(cell_numbers(degrees), N_COLUMNS)
        low, high = self.first_run[row], self.first_run[row + 1]
        # A binary search of each point's row, for all the points at once.
        while (high - low > 1).any():
            middle = (low + high) // 2
            is_past = self.run_column[middle] > column
            low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
        return self.run_territory[low]

    def codes(self, territories: np.ndarray) -> "tuple[pa.Array, pa.Array]":
        """The ISO code of each territory's country, and GeoNames' code of its region. Either may be empty."""
        import pyarrow as pa
        import pyarrow.compute as pc

        parts = pc.split_pattern(pa.array(self.code.astype(str)), ".")
        return pc.list_element(parts, 0).take(territories), pc.list_element(parts, 1).take(territories)


def cell_numbers(degrees: np.ndarray) -> np.ndarray:
    """Row by row. The pole joins the top row, and longitude 180 is -180."""
    row, column = ((degrees + np.array([90.0, 180.0])) * CELLS_PER_DEGREE).astype(np.uint32).T
    return np.minimum(row, N_ROWS - 1) * N_COLUMNS + column % N_COLUMNS


def load_borders() -> Borders:
    from geovw.geo.entries import data_digest

    return cached(f"borders-{digest([data_digest(BORDERS_FILE), code_digest(__name__)])}", Borders, _read)


def _read() -> Borders:
    """The file has each run's first cell and its code, and its runs go on from one row to the next."""
    import pyarrow.compute as pc
    from pyarrow import parquet

    runs = parquet.ParquetFile(BORDERS_FILE).read()
    codes = pc.unique(runs["code"]).sort()
    territory = pc.index_in(runs["code"], codes).to_numpy().astype(np.uint16)
    row_starts = np.arange(N_ROWS + 1) * N_COLUMNS
    start = np.union1d(runs["start"].to_numpy(), row_starts[:-1])
    return Borders(
        first_run=start.searchsorted(row_starts).astype(np.int32),
        run_column=(start % N_COLUMNS).astype(np.uint16),
        run_territory=territory[runs["start"].to_numpy().searchsorted(start, "right") - 1],
        code=np.array(codes.to_pylist(), "S"),
    )
