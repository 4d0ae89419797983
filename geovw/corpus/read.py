"""Any file as a stream of checked documents."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import KEEP_PREFIX, columns, values
from geovw.corpus.checks import drop_unusable, usable_points
from geovw.corpus.columns import LINE, OWN_COLUMNS
from geovw.corpus.detect import detect_format
from geovw.corpus.documents import SCHEMA, Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.source import Source
from geovw.corpus.parts import replace
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError

# JSON has no header, so a key may first turn up at any point of the file.
_OPEN_ENDED = {"jsonl", "geojson"}


def read_documents(
    path: Path,
    settings: CorpusSettings,
    tally: Tally,
    *,
    labelled: bool = True,
    keep: Sequence[str] = (),
    fields: Sequence[str] = (),
    text_optional: bool = False,
) -> Iterator[pa.Table]:
    """Stream bounded, non-empty batches in `SCHEMA`, followed by every other column as a field of strings.

    Text and fields are never null. `fields` must be in the file, however spelled, and arrive under exactly these
    names. Each of `keep` arrives as it was typed, named `keep:<name>`.

    If `labelled`, rows without a usable point go to `tally` and printed coordinates are removed. Rows that merely
    lack a point survive when the settings join them to users or labels later. If not `labelled`, every row is
    kept or the file is refused. `text_optional` is for files of answers, which have points but no text.
    """
    format_name = detect_format(path, settings)
    if labelled and format_name == "lines" and path.is_file() and not path.stat().st_size:
        raise GeovwError(f"{path}: the file is empty.")
    if labelled and format_name in ("lines", "text_folder") and not settings.labels:
        raise GeovwError(
            f"{path}: this reads as plain text, which has no coordinates. A table needs a header row that names "
            "`text`, `lat` and `lon`; for another kind of file, use --set format=NAME."
        )
    keep_pointless = bool(settings.labels) or settings.groups_posts
    source = Source(path, FORMATS[format_name], settings, tally, located_only=labelled and not keep_pointless)
    source.strict = source.format.is_table and not labelled and format_name != "geojson"
    mapping = _ColumnMapping(source, labelled=labelled, keep=keep, fields=fields)
    if text_optional:
        mapping.essential = ["id", "lat", "lon"]
    for raw in source.batches():
        mapping.see(raw.column_names)
        if format_name not in _OPEN_ENDED:
            mapping.check_complete()
        batch = mapping.conform(raw)
        if labelled:
            batch = drop_unusable(batch, source.at, tally, keep_pointless=keep_pointless)
            for name in ["text", *mapping.fields_of(batch)]:
                batch = replace(batch, name, values.strip_coordinates(batch[name]))
        else:
            usable = usable_points(batch)
            for name in ("lat", "lon"):
                batch = replace(batch, name, pc.if_else(usable, batch[name], None))
        tally.read += len(batch)
        if len(batch):
            yield replace(batch, "split", values.as_splits(batch["split"])).drop_columns(LINE)
    mapping.check_complete()


def recognised_columns(path: Path, settings: CorpusSettings) -> dict[str, str]:
    """A table's own name for each document column that it has; nothing for a format that fixes its columns."""
    source = Source(path, FORMATS[detect_format(path, settings)], settings, Tally())
    first = next(source.batches(), None) if source.format.is_table else None
    return {} if first is None else columns.find_roles(columns.visible(first.column_names), settings)


class _ColumnMapping:
    """How one file's columns become document columns and fields."""

    def __init__(self, source: Source, *, labelled: bool, keep: Sequence[str], fields: Sequence[str]) -> None:
        for name in set(fields) & set(SCHEMA.names):
            raise GeovwError(f"{name!r} cannot be a metadata field: that name is kept for a document's own {name}.")
        settings = source.settings
        self.source, self.settings, self.labelled, self.keep, self.fields = source, settings, labelled, keep, fields
        self.essential = ["text", "lat", "lon"] if labelled and not settings.labels else ["text"]
        self.seen: list[str] = []
        self.roles: dict[str, str] = {}
        self.needs_dates = labelled and (settings.split_by == "date" or settings.level == "user")

    def see(self, names: Sequence[str]) -> None:
        """Take note of a batch's columns. The first batch must have the essential ones."""
        self.seen = list(dict.fromkeys([*self.seen, *columns.visible(names)]))
        if not self.source.format.is_table:
            off = [role for role, name in columns.chosen_columns(self.settings).items() if name is None]
            self.roles = {name: name for name in SCHEMA.names if name not in off}
            return
        own = {role: name for role, name in OWN_COLUMNS.items() if name in names}
        self.roles = own | columns.find_roles(self.seen, self.settings) | self.roles
        for role in self.essential:
            if role not in self.roles:
                raise columns.missing_column(str(self.source.path), role, self.seen, self.settings)
        unchosen = set(self.essential) - set(columns.chosen_columns(self.settings))
        columns.check_unambiguous(self.roles, self.seen, sorted(unchosen), str(self.source.path))

    def check_complete(self) -> None:
        """Refuse a file that lacks a column which the caller or the settings name."""
        where = str(self.source.path)
        if not self.seen:
            return
        for name in [*self.fields, *self.keep]:
            found = columns.find_column(name, self.seen)
            if found is None:
                raise columns.missing_field(where, name, self.seen)
            if self.labelled and name in self.fields and found in (self.roles.get("lat"), self.roles.get("lon")):
                raise GeovwError(f"{where}: {name!r} cannot be a metadata field: it is the answer.")
        for role, typed in columns.chosen_columns(self.settings).items():
            if typed and role not in self.roles and (self.labelled or role == "id"):
                raise columns.missing_column(where, role, self.seen, self.settings)

    def fields_of(self, batch: pa.Table) -> list[str]:
        kept = {KEEP_PREFIX + name for name in self.keep}
        return [name for name in columns.field_names(batch.column_names) if name not in kept]

    def conform(self, raw: pa.Table) -> pa.Table:
        if self.source.format.is_table and (self.labelled or "id" in self.roles):
            raw = _without_empty_rows(raw, self.roles[self.essential[0]])
        names = columns.visible(raw.column_names)

        def cells_of(name: str | None) -> values.Column:
            # Objects of one JSON file do not always spell a key alike.
            found = columns.find_column(name, names) if name else None
            return raw[found] if found else pa.nulls(len(raw), pa.string())

        def role(name: str) -> values.Column:
            # A property may repeat the geometry, but never replaces it.
            is_own = OWN_COLUMNS.get(name) in raw.column_names and (name != "id" or self.roles[name] not in self.seen)
            return raw[OWN_COLUMNS[name]] if is_own else cells_of(self.roles.get(name))

        ids = values.as_strings(role("id"))
        table = {
            "id": values.blank_to_null(ids) if self.labelled else ids,
            "text": values.as_strings(role("text"), pa.large_string()).fill_null(""),
            "lat": values.as_degrees(role("lat"), "NS"),
            "lon": values.as_degrees(role("lon"), "EW"),
            "split": values.blank_to_null(values.as_strings(role("split"))),
            "user": values.blank_to_null(values.as_strings(role("user"))),
            "date": self._dates(role("date"), raw[LINE]),
        }
        taken = {*self.roles.values(), *SCHEMA.names, *(columns.find_column(name, names) for name in self.fields)}
        for name in [*self.fields, *(name for name in names if name not in taken)]:
            table[name] = values.as_strings(cells_of(name)).fill_null("")
        for name in self.keep:
            table[KEEP_PREFIX + name] = values.as_strings(cells_of(name))
        return pa.table({**table, LINE: raw[LINE]})

    def _dates(self, typed: values.Column, lines: values.Column) -> values.Column:
        dates = values.as_dates(typed, self.settings.date_format, thorough=self.needs_dates)
        if self.needs_dates and dates.null_count > typed.null_count:
            cells = values.blank_to_null(values.as_strings(typed))
            if (index := pc.index(pc.and_(dates.is_null(), cells.is_valid()), True).as_py()) >= 0:
                raise GeovwError(
                    f"{self.source.at(lines[index].as_py())}: the date {cells[index].as_py()!r} is unreadable or "
                    "ambiguous. Write dates as 2024-01-31, or give their pattern, as in --set date_format=%d/%m/%Y."
                )
        return dates


def _without_empty_rows(raw: pa.Table, text_name: str) -> pa.Table:
    """Spreadsheets save rows that have nothing in any cell. They are not documents."""
    empty = None
    for name in sorted(raw.drop_columns(LINE).column_names, key=lambda name: name == text_name):
        column = raw[name]
        is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        blank = (values.blank_to_null(column) if is_text else column).is_null()
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return raw
    return raw.filter(pc.invert(empty))
