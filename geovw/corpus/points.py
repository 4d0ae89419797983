"""Points that a table holds in one column: WKT, WKB, or two coordinates in a cell."""

import math
import re
import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import columns, values
from geovw.corpus.checks import SWAPPED_SHARE, shares_near_towns
from geovw.corpus.values import Column
from geovw.errors import GeovwError

SAMPLE_CELLS = 50
MAX_POINT_CHARACTERS = 200
# Of a column's filled cells. The rest may be mistakes, or other shapes.
MIN_POINT_SHARE = 0.5
# By how much more of the points must be near towns one way round, for that to be their order.
DECISIVE_SHARE = 0.3

_NUMBER = r"[-+−]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_ANGLE = r"""[-+−]?\d[\d.,\s°º'′’"″”]*?"""
# Forms add a height and an accuracy. Four numbers with commas are a box.
_HEIGHT = rf"(?:,\s*{_NUMBER}|(?:\s+{_NUMBER}){{0,2}})"
# These state their order, with the groups `lat` and `lon`. Each is written for both `re` and Arrow.
_ORDERED = [
    rf"(?i)^(?:SRID=4326;)?(?:MULTI)?POINT\s*Z?M?\s*\(+\s*(?P<lon>{_NUMBER})\s+(?P<lat>{_NUMBER})(?:\s+{_NUMBER})*\s*\)+$",
    rf"""^\{{.*["']coordinates["']:\s*[\[(]\s*(?P<lon>{_NUMBER}),\s*(?P<lat>{_NUMBER})(?:,\s*{_NUMBER})?\s*[\])].*\}}$""",
    rf"^geo:(?P<lat>{_NUMBER}),(?P<lon>{_NUMBER})(?:[,;].*)?$",
    rf"^(?P<lat>{_ANGLE}[NS])[\s,;/]*(?P<lon>{_ANGLE}[EW])$",
    rf"^(?P<lon>{_ANGLE}[EW])[\s,;/]*(?P<lat>{_ANGLE}[NS])$",
    rf"^(?P<lat>[NS]\s*{_ANGLE})[\s,;/]*(?P<lon>[EW]\s*{_ANGLE})$",
]
# These leave it open, and are taken apart as if latitude came first. "48,85" is one number.
_UNORDERED = [
    r"^[(\[]?(?P<lat>[-+−]?\d+,\d+)°?(?:\s*[;/]\s*|,?\s+)(?P<lon>[-+−]?\d+,\d+)°?[)\]]?$",
    rf"^[(\[]?\s*(?P<lat>{_NUMBER})°?(?:\s*[;/]\s*|\s*,\s+|\s+)(?P<lon>{_NUMBER})°?{_HEIGHT}\s*[)\]]?$",
    rf"^[(\[]?(?P<lat>[-+−]?\d+\.\d+),(?P<lon>{_NUMBER})(?:,{_NUMBER})?[)\]]?$",
    rf"^[(\[]?(?P<lat>{_NUMBER}),(?P<lon>[-+−]?\d+\.\d+|[-−]\d+)[)\]]?$",
]
_LAT_FIRST_NAME = re.compile(r"lat(?:itude?)?(?:and)?(?:lon|lng)")
_LON_FIRST_NAME = re.compile(r"(?:long?|longitude?|lng)(?:and)?lat|^xy$|(?:geometry|coordinates)coordinates$")
_POINT_NAME = re.compile(r"wk[tb]|geom|[ck]oord|point|position|gps")

_WKB_HEX = r"^0[01](?:[0-9A-Fa-f]{2}){20,}$"
_WKB_POINT = 1
# ISO adds 1000, 2000 or 3000 to a type for height and measure. PostGIS sets high bits, and may add a system's number.
_WKB_ISO_STEP, _WKB_TYPE_BITS, _WKB_HAS_SRID = 1000, 0xFFFF, 0x20000000


def sample(column: Column) -> list[str]:
    """The first cells that have anything in them."""
    filled = column.filter(pc.invert(values.is_blank(column)))
    return _as_written(filled[:SAMPLE_CELLS]).drop_null().to_pylist()


def find_point_column(samples: dict[str, list[str]], where: str, *, must_choose: bool) -> str | None:
    """The column whose cells are points, whatever it is called."""
    found = [name for name, cells in samples.items() if _are_points(cells, is_named=_is_point_name(name))]
    named = [name for name in found if _is_point_name(name)]
    if len(named or found) > 1 and must_choose:
        listed = ", ".join(map(repr, named or found))
        raise GeovwError(f"{where}: the columns {listed} all hold points. Choose one with --set point_column=NAME.")
    return next(iter(named or found), None)


def _is_point_name(name: str) -> bool:
    return bool(_POINT_NAME.search(columns.name_key(name)) or _order_in_name(name))


def _are_points(cells: list[str], *, is_named: bool) -> bool:
    # Two whole numbers could be anything, such as a size or a score.
    plausible = [cell for cell in cells if len(cell) < MAX_POINT_CHARACTERS and (is_named or _is_precise(cell))]
    n_points = sum(any(re.match(pattern, cell) for pattern in _ORDERED + _UNORDERED) for cell in plausible)
    return n_points > MIN_POINT_SHARE * len(cells)


def _is_precise(cell: str) -> bool:
    return bool(re.search(r"\d[.,]\d|°|(?i:point)", cell))


class PointColumn:
    """Reads one column's points, batch by batch, in the order that the first of them settle."""

    def __init__(self, name: str, order: str | None, where: str, *, must_choose: bool) -> None:
        self.name, self.where, self.must_choose = name, where, must_choose
        self.order = order or _order_in_name(name)

    def degrees(self, column: Column) -> tuple[pa.Array, pa.Array]:
        """Latitudes and longitudes: NaN where a cell is empty, and infinite where it is no point."""
        cells = _as_written(column)
        points = np.full((len(cells), 2), np.nan)
        unread = np.flatnonzero(cells.is_valid().to_numpy(zero_copy_only=False))
        is_unordered = np.zeros(len(cells), bool)
        for pattern in _ORDERED + _UNORDERED:
            parts = pc.extract_regex(cells.take(unread), pattern)
            matched = parts.is_valid().to_numpy(zero_copy_only=False)
            parts, rows, unread = parts.filter(matched), unread[matched], unread[~matched]
            axes = values.as_degrees(parts.field("lat"), "NS"), values.as_degrees(parts.field("lon"), "EW")
            points[rows] = np.column_stack([axis.to_numpy(zero_copy_only=False) for axis in axes])
            is_unordered[rows] = pattern in _UNORDERED
        points[unread[[cell.lower() not in values.NO_VALUE for cell in cells.take(unread).to_pylist()]]] = np.inf
        self.order = self.order or self._order_of(points[is_unordered])
        if self.order == "lon,lat":
            points[is_unordered] = points[is_unordered, ::-1]
        lat, lon = points.T
        return pa.array(lat), pa.array(lon)

    def _order_of(self, pairs: np.ndarray) -> str | None:
        """The order that keeps the latitudes in range, or else that puts clearly more of the points near towns."""
        pairs = pairs[np.isfinite(pairs).all(axis=1) & pairs.any(axis=1)]
        if not len(pairs):
            return None
        first_beyond_poles, second_beyond_poles = (np.abs(pairs) > 90).mean(axis=0)
        lead = second_beyond_poles - first_beyond_poles
        if abs(lead) < SWAPPED_SHARE:
            in_range = pairs[(np.abs(pairs) <= 90).all(axis=1)]
            as_given, exchanged = shares_near_towns(in_range) if len(in_range) else (1, 0)
            lead = as_given - exchanged
            if abs(lead) < DECISIVE_SHARE and self.must_choose:
                raise GeovwError(
                    f"{self.where}: the points of {self.name!r} make as much sense with longitude first as with "
                    "latitude first. Say which it is, with --set point_order=lat,lon or --set point_order=lon,lat."
                )
        return "lon,lat" if lead < 0 else "lat,lon"


def _order_in_name(name: str) -> str | None:
    key = columns.name_key(name)
    return "lat,lon" if _LAT_FIRST_NAME.search(key) else "lon,lat" if _LON_FIRST_NAME.search(key) else None


def _as_written(column: Column) -> pa.Array:
    """The cells as trimmed strings or nulls, with WKB, in bytes or in hexadecimal, as WKT."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        return pa.array([_wkb_as_wkt(cell) if cell else None for cell in column.to_pylist()], pa.string())
    cells = values.blank_to_null(values.as_strings(column))
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    is_hex = pc.match_substring_regex(cells, _WKB_HEX).fill_null(False)
    decoded = [_wkb_as_wkt(bytes.fromhex(cell)) for cell in cells.filter(is_hex).to_pylist()]
    return pc.replace_with_mask(cells, is_hex, pa.array(decoded, pa.string()))


def _wkb_as_wkt(wkb: bytes) -> str | None:
    """A byte for the byte order, a type, perhaps a coordinate system's number, then x and y.

    >>> _wkb_as_wkt(struct.pack("<BIdd", 1, 1, 11.5, 48.1))
    'POINT (11.5 48.1)'
    """
    order = "<" if wkb[0] else ">"
    try:
        [kind] = struct.unpack_from(f"{order}xI", wkb)
        x, y = struct.unpack_from(f"{order}{'9x' if kind & _WKB_HAS_SRID else '5x'}dd", wkb)
    except struct.error:
        return "no geometry"
    if (kind & _WKB_TYPE_BITS) % _WKB_ISO_STEP != _WKB_POINT:
        return "another shape"
    return None if math.isnan(x) else f"POINT ({x!r} {y!r})"
