"""A wiki's `geo_tags.sql.gz`: the MySQL dump of its pages' points, those from Wikidata included."""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from geovw.corpus.streams import text_lines
from geovw.errors import GeovwError

COLUMN = re.compile(r"`(gt_\w+)` \w")
_STRING = r"'(?:[^'\\]++|\\.)*+'"
ROW = re.compile(rf"\(((?:{_STRING}|[^'()]++)*+)\)", re.DOTALL)
VALUE = re.compile(rf"(?:{_STRING})+|[^,'\s]+", re.DOTALL)
NEEDED = ("gt_page_id", "gt_globe", "gt_primary", "gt_lat", "gt_lon")
ADVICE = "`geo_tags` must name a wiki's geo_tags.sql.gz."


class GeoTags:
    """Each page's primary point on Earth, in sorted arrays: 24 bytes a page, where a dict would take 200."""

    def __init__(self, path: Path) -> None:
        page_ids, degrees = array("q"), array("d")
        for number, row in _rows(path):
            page_id, globe, primary, lat, lon = (row[column] for column in NEEDED)
            if globe.lower() == "'earth'" and primary == "1" and "NULL" not in (lat, lon):
                try:
                    page_ids.append(int(page_id))
                    degrees.extend((float(lat), float(lon)))
                except (ValueError, OverflowError) as error:
                    raise GeovwError(f"{path}, line {number}: a page id or coordinate is not a number.") from error
        if not page_ids:
            raise GeovwError(f"{path}: no points were found. {ADVICE}")
        order = np.argsort(page_ids, kind="stable")
        self._page_ids = np.asarray(page_ids)[order]
        self._points = np.asarray(degrees).reshape(-1, 2)[order]

    def point(self, page_id: int) -> tuple[float, float] | None:
        index = self._page_ids.searchsorted(page_id)
        if index == len(self._page_ids) or self._page_ids[index] != page_id:
            return None
        lat, lon = self._points[index].tolist()
        return lat, lon


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows by column name. The order of columns differs between dumps, so it is taken from CREATE TABLE."""
    columns: list[str] = []
    inserting = False
    # Names may be cut in the middle of a character. Latin-1 reads any bytes, and only numbers are wanted.
    for number, line in text_lines(path, "latin-1"):
        if line.startswith("INSERT INTO"):
            if not set(NEEDED) <= set(columns):
                raise GeovwError(f"{path}, line {number}: no CREATE TABLE for geo_tags comes before the rows. {ADVICE}")
            inserting, line = True, line.partition("VALUES")[2]
        if not inserting:
            columns += COLUMN.findall(line)
            continue
        for row in ROW.findall(line):
            values = VALUE.findall(row)
            if len(values) != len(columns):
                raise GeovwError(f"{path}, line {number}: a row has {len(values)} values for {len(columns)} columns.")
            yield number, dict(zip(columns, values, strict=True))
        inserting = not line.rstrip().endswith(";")
    if inserting:
        raise GeovwError(f"{path}: the dump is truncated. Download or copy it again.")
