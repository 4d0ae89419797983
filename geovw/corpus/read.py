"""Any file as a stream of checked documents."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import KEEP_PREFIX, columns, limits, values
from geovw.corpus.checks import as_mask, drop_unusable, usable_points
from geovw.corpus.columns import LINE, ROW
from geovw.corpus.detect import detect_format
from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.source import Source
from geovw.corpus.mapping import ColumnMapping
from geovw.corpus.parts import replace
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.summary_rows import SummaryRows
from geovw.errors import GeovwError

# JSON has no header, so a key may first turn up at any point of the file.
_OPEN_ENDED = {"jsonl", "geojson"}
_SPREADSHEETS = {"csv", "excel"}
# `predict --fill` marks its rows in this column. A model must not learn its own guesses back.
FILLED_COLUMN = "geovw_filled"
FILLED_REASON = "located by geovw, not by its source"


def read_documents(
    path: Path,
    settings: CorpusSettings,
    tally: Tally,
    *,
    labelled: bool = True,
    keep: Sequence[str] = (),
    fields: Sequence[str] = (),
    text_optional: bool = False,
    trained_on: str | None = None,
    whole: bool = False,
) -> Iterator[pa.Table]:
    """Stream bounded, non-empty batches in `SCHEMA`, followed by every other column as a field of strings.

    Text and fields are never null. `fields` must be in the file, however spelled, and arrive under exactly these
    names. Each of `keep` arrives as it was typed, named `keep:<name>`. `columns.ROW` numbers the rows, and
    `columns.UNCERTAINTY_KM` is there if the table states it. `trained_on` is as for `columns.find_roles`.

    If `labelled`, rows without a usable point go to `tally` and printed coordinates are removed. Rows that merely
    lack a point survive when the settings join them to users or labels later. If not `labelled`, every row is
    kept or the file is refused. `text_optional` is for files of answers, which have points but no text.

    With `whole`, a table comes back entire, to be written out again: rows that are no documents stay, with no text,
    every column is also kept in its own type, and `columns.LINE` says where each row stands in the file.
    """
    format_name = detect_format(path, settings, trained_on)
    if labelled and format_name == "lines" and path.is_file() and not path.stat().st_size:
        raise GeovwError(f"{path}: the file is empty.")
    if labelled and format_name in ("lines", "text_folder") and not settings.labels:
        raise GeovwError(
            f"{path}: this reads as plain text, which has no coordinates. A table needs a header row that names "
            "`text`, `lat` and `lon`; for another kind of file, use --set format=NAME."
        )
    keep_pointless = bool(settings.labels) or settings.groups_posts
    source = Source(path, FORMATS[format_name], settings, tally, strict=not labelled, trained_on=trained_on)
    source.located_only = labelled and not keep_pointless
    essential = ["text", "lat", "lon"] if labelled and not settings.labels else ["text"]
    essential = ["id", "lat", "lon"] if text_optional else essential
    mapping = ColumnMapping(source, essential, labelled=labelled, keep=keep, fields=fields)
    summaries = SummaryRows() if format_name in _SPREADSHEETS else None
    for raw in source.batches():
        mapping.see(raw)
        if format_name not in _OPEN_ENDED:
            mapping.check_complete()
        batch = mapping.conform(raw)
        _check_lengths(batch, fields, source)
        if source.format.is_table:
            tally.text_column = tally.text_column or mapping.roles.get("text")
            is_document = _are_documents(raw, batch, mapping, summaries)
            batch = _with_own_columns(batch, raw, is_document) if whole else _filtered(batch, is_document)
        if labelled:
            batch = drop_unusable(batch, source.at, tally, keep_pointless=keep_pointless)
            kept = {KEEP_PREFIX + name for name in keep}
            for name in {"text", *columns.field_names(batch.column_names)} - kept:
                batch = replace(batch, name, values.strip_coordinates(batch[name]))
        else:
            usable = usable_points(batch)
            for name in ("lat", "lon"):
                batch = replace(batch, name, pc.if_else(usable, batch[name], None))
        tally.read += len(batch)
        if len(batch):
            batch = replace(batch, "split", values.as_splits(batch["split"]))
            yield batch if whole else batch.drop_columns(LINE)
    mapping.check_complete()


def recognised_columns(path: Path, settings: CorpusSettings, trained_on: str | None = None) -> dict[str, str]:
    """A table's own name for each document column that it has; nothing for a format that fixes its columns.

    Where one column holds whole points, it is there as `point`, in place of `lat` and `lon`.
    """
    source = Source(path, FORMATS[detect_format(path, settings, trained_on)], settings, Tally(), trained_on=trained_on)
    mapping = ColumnMapping(source, essential=(), labelled=False)
    if source.format.is_table and (first := next(source.batches(), None)) is not None:
        mapping.see(first)
    own = {"point": "geometry"} if columns.OWN_COLUMNS["lat"] in mapping.roles.values() else {}
    return {role: name for role, name in mapping.roles.items() if not name.startswith(columns.INTERNAL)} | own


def _check_lengths(batch: pa.Table, fields: Sequence[str], source: Source) -> None:
    for name in ["text", *fields]:
        is_too_long = pc.greater(pc.binary_length(batch[name]), limits.MAX_TEXT_BYTES)
        if (row := pc.index(is_too_long, True).as_py()) >= 0:
            raise limits.text_too_long(source.at(batch[LINE][row].as_py()))


def _are_documents(raw: pa.Table, batch: pa.Table, mapping: ColumnMapping, summaries: SummaryRows | None) -> np.ndarray:
    """Which of a table's rows are documents. The others are counted, unless they are empty."""
    source, is_document = mapping.source, np.ones(len(raw), bool)
    reasons = summaries.find(raw, batch, mapping.roles) if summaries else {}
    if mapping.labelled and FILLED_COLUMN in raw.column_names:
        marks = pc.utf8_lower(values.as_strings(raw[FILLED_COLUMN]))
        reasons[FILLED_REASON] = np.flatnonzero(as_mask(pc.equal(marks, "true"))).tolist()
    for reason, rows in reasons.items():
        for row in rows:
            source.tally.add(reason, source.at(raw[LINE][row].as_py()), fault=False)
        is_document[rows] = False
    # Without ids, answers are matched to rows by their order, so an empty row must keep its place.
    if mapping.labelled or "id" in mapping.roles:
        is_document &= ~_are_empty(raw, mapping.roles.get("text"))
    return is_document


def _are_empty(raw: pa.Table, text_name: str | None) -> np.ndarray:
    """Spreadsheets save rows that have nothing in any cell. The text is looked at last, as it is the longest."""
    is_empty = np.ones(len(raw), bool)
    for name in sorted(raw.drop_columns([LINE, ROW]).column_names, key=lambda name: name == text_name):
        is_empty &= as_mask(values.is_blank(raw[name]))
        if not is_empty.any():
            break
    return is_empty


def _filtered(batch: pa.Table, mask: np.ndarray) -> pa.Table:
    return batch if mask.all() else batch.filter(mask)


def _with_own_columns(batch: pa.Table, raw: pa.Table, is_document: np.ndarray) -> pa.Table:
    for name in columns.visible(raw.column_names):
        batch = replace(batch, KEEP_PREFIX + name, raw[name])
    return replace(batch, "text", pc.if_else(is_document, batch["text"], pa.scalar("", pa.large_string())))
