"""The documents while they are prepared: all but their text and fields in memory, and those a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from geovw.corpus import parts
from geovw.corpus.columns import INTERNAL
from geovw.corpus.hashing import combine
from geovw.geo.sphere import EARTH_RADIUS_KM, degrees_of, to_vectors

PART, OFFSET, IDENTITY = (INTERNAL + name for name in ("part", "offset", "identity"))
# So few that what is computed from them stays in the processor's cache.
PIECE_ROWS = 4096


@dataclass(frozen=True)
class Rows:
    table: pa.Table
    """`SCHEMA` without the text; each row's `PART`, its `OFFSET` there, and its `IDENTITY`, a hash of its own."""
    files: Sequence[Path]

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.table[name].to_numpy()

    @cached_property
    def degrees(self) -> np.ndarray:
        return degrees_of(self.table)

    @property
    def has_users(self) -> bool:
        return self.table["user"].null_count < len(self)

    def filter(self, kept: np.ndarray) -> "Rows":
        return self if kept.all() else Rows(self.table.filter(kept), self.files)

    def cells(self, decimals: int) -> np.ndarray:
        """A hash of each row's point, rounded."""
        lat, lon = (np.rint(self[name] * 10**decimals).astype(np.int64) for name in ("lat", "lon"))
        return combine(lat.view(np.uint64), lon)

    def apart_km(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The chord between the points of each pair of rows, which is their distance unless they are far apart."""
        chords = to_vectors(self.degrees[first]) - to_vectors(self.degrees[second])
        return EARTH_RADIUS_KM * np.linalg.norm(chords, axis=-1)

    def read(self, name: str, ascending_rows: np.ndarray) -> Iterator[pa.ChunkedArray]:
        """The text or a field of some rows, in pieces."""
        numbers, offsets = self[PART][ascending_rows], self[OFFSET][ascending_rows]
        starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        for number, own in zip(numbers[starts], np.split(offsets, starts)[1:], strict=True):
            column = parts.stored_column(parts.map_table(self.files[number]), name)
            for first in range(0, len(own), PIECE_ROWS):
                yield column.take(own[first : first + PIECE_ROWS])
