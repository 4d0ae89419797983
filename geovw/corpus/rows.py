"""The documents while they are prepared: all but their text and fields in memory, and those a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from geovw.corpus import parts
from geovw.corpus.checks import degrees_of
from geovw.corpus.columns import INTERNAL
from geovw.corpus.hashing import combine
from geovw.geo.sphere import EARTH_RADIUS_KM, to_vectors

PART, OFFSET, CONTENT, OPENING = (INTERNAL + name for name in ("part", "offset", "content", "opening"))
ROW, UNCERTAINTY_KM = f"{INTERNAL}row", f"{INTERNAL}uncertainty_km"


@dataclass(frozen=True)
class Rows:
    table: pa.Table
    """The columns of `documents.SCHEMA` but the text; each row's `PART` and `OFFSET` in it; a hash of its whole
    `CONTENT`, and one of its text's `OPENING`."""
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
        lat, lon = np.rint(self.degrees * 10**decimals).astype(np.int64).T
        return combine(np.zeros(len(self), np.uint64), lat, lon)

    def apart_km(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The chord between the points of each pair of rows, which is their distance unless they are far apart."""
        chords = to_vectors(self.degrees[first]) - to_vectors(self.degrees[second])
        return EARTH_RADIUS_KM * np.linalg.norm(chords, axis=-1)

    def read(self, name: str, ascending_rows: np.ndarray) -> Iterator[pa.ChunkedArray]:
        """The text or a field of some rows, a part at a time."""
        numbers, offsets = self[PART][ascending_rows], self[OFFSET][ascending_rows]
        found, starts = np.unique(numbers, return_index=True)
        for number, own in zip(found, np.split(offsets, starts)[1:], strict=True):
            yield parts.stored_column(parts.map_table(self.files[number]), name).take(own)
