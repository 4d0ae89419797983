"""How one file's columns become the document columns and fields."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import KEEP_PREFIX, columns, points, values
from geovw.corpus.columns import LINE, OWN_COLUMNS, ROW, UNCERTAINTY_KM
from geovw.corpus.documents import SCHEMA
from geovw.corpus.formats.source import Source
from geovw.corpus.values import Column
from geovw.errors import GeovwError

# As in "Longitude (°W)", over numbers without a sign.
_COUNTS_NEGATIVELY = {
    axis: re.compile(rf"[(\[](?:°|deg\w*)?[\s_]*(?:{side[0]}|{side})[)\]]", re.IGNORECASE)
    for axis, side in (("lat", "south"), ("lon", "west"))
}


class ColumnMapping:
    def __init__(
        self,
        source: Source,
        essential: Sequence[str],
        *,
        labelled: bool,
        keep: Sequence[str] = (),
        fields: Sequence[str] = (),
    ) -> None:
        for name in set(fields) & set(SCHEMA.names):
            raise GeovwError(f"{name!r} cannot be a metadata field: that name is kept for a document's own {name}.")
        self.source, self.essential, self.labelled, self.keep, self.fields = source, essential, labelled, keep, fields
        self.roles: dict[str, str] = {}
        self._where, self._chosen = str(source.path), columns.chosen_columns(source.settings)
        self._seen: list[str] = []
        self._looked_at: set[str] = set()
        self._points: points.PointColumn | None = None

    def see(self, raw: pa.Table) -> None:
        """Take note of a batch's columns. The first batch must have the essential ones."""
        n_seen = len(self._seen)
        self._seen = list(dict.fromkeys([*self._seen, *columns.visible(raw.column_names)]))
        if not self.source.format.is_table:
            self.roles = {name: name for name in SCHEMA.names if self._chosen.get(name, name) is not None}
            return
        own = {role: name for role, name in OWN_COLUMNS.items() if name in raw.column_names}
        if len(self._seen) > n_seen:
            self.roles = own | self.source.roles(self._seen) | self.roles
        if not own and not self._points:
            self._look_for_points(raw)
        for role in self.essential:
            if role not in self.roles and not (self._points and role in columns.MEANINGS):
                raise columns.missing_column(self._where, role, self._seen, self.source.settings)
        unchosen = sorted(set(self.essential) - set(self._chosen))
        columns.check_unambiguous(self.roles, self._seen, unchosen, self._where)

    def _look_for_points(self, raw: pa.Table) -> None:
        if not ({"lat", "lon"} <= self.roles.keys() or {"lat", "lon", "point"} & self._chosen.keys()):
            taken = self._looked_at.union(self.roles.values())
            samples = {
                name: points.sample(raw[name]) for name in columns.visible(raw.column_names) if name not in taken
            }
            self._looked_at.update(name for name, cells in samples.items() if cells)
            if found := points.find_point_column(samples, self._where, must_choose="lat" in self.essential):
                self.roles["point"] = found
        if name := self.roles.get("point"):
            order = self.source.settings.point_order
            self._points = points.PointColumn(name, order, self._where, must_choose="lat" in self.essential)

    def check_complete(self) -> None:
        """Refuse a file that lacks a column which the caller or the settings name."""
        if not self._seen:
            return
        answers = {self.roles.get(role) for role in ("lat", "lon", "point")}
        for name in [*self.fields, *self.keep]:
            found = columns.find_column(name, self._seen)
            if found is None:
                raise columns.missing_field(self._where, name, self._seen)
            if self.labelled and name in self.fields and found in answers:
                raise GeovwError(f"{self._where}: {name!r} cannot be a metadata field: it is the answer.")
        for role, typed in self._chosen.items():
            if typed and role not in self.roles and (self.labelled or role == "id"):
                raise columns.missing_column(self._where, role, self._seen, self.source.settings)

    def conform(self, raw: pa.Table) -> pa.Table:
        """The same rows in `SCHEMA`, then the fields, the kept columns and geovw's own."""
        ids = values.as_strings(self._role(raw, "id"))
        lat, lon = self._degrees(raw)
        table = {
            "id": values.blank_to_null(ids) if self.labelled else ids,
            "text": values.as_strings(self._role(raw, "text"), pa.large_string()).fill_null(""),
            "lat": lat,
            "lon": lon,
            "split": values.blank_to_null(values.as_strings(self._role(raw, "split"))),
            "user": values.blank_to_null(values.as_strings(self._role(raw, "user"))),
            "date": self._dates(self._role(raw, "date"), raw[LINE]),
        }
        names = columns.visible(raw.column_names)
        taken = {*self.roles.values(), *SCHEMA.names, *(columns.find_column(name, names) for name in self.fields)}
        for name in [*self.fields, *(name for name in names if name not in taken)]:
            table[name] = values.as_strings(_cells(raw, name)).fill_null("")
        for name in self.keep:
            table[KEEP_PREFIX + name] = values.as_strings(_cells(raw, name))
        if "uncertainty" in self.roles:
            table[UNCERTAINTY_KM] = pc.divide(values.as_metres(self._role(raw, "uncertainty")), values.METRES_PER_KM)
        return pa.table({**table, LINE: raw[LINE], ROW: raw[ROW]})

    def _role(self, raw: pa.Table, role: str) -> Column:
        # A property may give the id. It may repeat the geometry, but never replaces it.
        is_own = OWN_COLUMNS.get(role) in raw.column_names and (role != "id" or self.roles[role] not in self._seen)
        return raw[OWN_COLUMNS[role]] if is_own else _cells(raw, self.roles.get(role))

    def _degrees(self, raw: pa.Table) -> tuple[Column, Column]:
        if self._points:
            return self._points.degrees(self._role(raw, "point"))

        def axis(role: str, hemispheres: str) -> Column:
            degrees = values.as_degrees(self._role(raw, role), hemispheres)
            is_negative = _COUNTS_NEGATIVELY[role].search(self.roles.get(role, ""))
            return pc.negate(pc.abs(degrees)) if is_negative else degrees

        return axis("lat", "NS"), axis("lon", "EW")

    def _dates(self, typed: Column, lines: Column) -> Column:
        settings = self.source.settings
        are_needed = self.labelled and (settings.split_by == "date" or settings.level == "user")
        dates = values.as_dates(typed, settings.date_format, thorough=are_needed)
        if are_needed and dates.null_count > typed.null_count:
            cells = values.blank_to_null(values.as_strings(typed))
            if (index := pc.index(pc.and_(dates.is_null(), cells.is_valid()), True).as_py()) >= 0:
                raise GeovwError(
                    f"{self.source.at(lines[index].as_py())}: the date {cells[index].as_py()!r} is unreadable or "
                    "ambiguous. Write dates as 2024-01-31, or give their pattern, as in --set date_format=%d/%m/%Y."
                )
        return dates


def _cells(raw: pa.Table, name: str | None) -> Column:
    if name and raw.schema.get_field_index(name) >= 0:
        return raw[name]
    # Objects of one JSON file do not always spell a key alike.
    found = columns.find_column(name, columns.visible(raw.column_names)) if name else None
    return raw[found] if found else pa.nulls(len(raw), pa.string())
