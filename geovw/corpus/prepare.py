"""The workflow's second corpus job: prepare and split all that was read."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import filters, parts, steps
from geovw.corpus.checks import check_on_land, check_tally, with_reasons
from geovw.corpus.columns import CITY, INTERNAL, ROW, UNCERTAINTY_KM, field_names, ids_or_numbers, name_key
from geovw.corpus.division import Division
from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.hashing import combine, hash_strings, occurrence
from geovw.corpus.identity import identities
from geovw.corpus.people import Protection
from geovw.corpus.rows import IDENTITY, OFFSET, PART, Rows
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.sources import SOURCES_FILE
from geovw.corpus.splits import Splitter
from geovw.errors import GeovwError
from geovw.geo.sphere import degrees_of
from geovw.runtime.files import read_json, write_json

ROW_COLUMNS = ["id", "lat", "lon", "split", "user", "date"]
UPLOAD = f"{INTERNAL}upload"
# Padded to the length of a 64-bit number, numeric ids sort by their value.
ID_DIGITS = 20
FLICKR_FORMATS = {"yfcc", "cophir"}
# In the other formats the order of coordinates is not up to whoever saved the file.
SWAPPABLE_FORMATS = {"csv", "excel", "jsonl", "parquet"}


def prepare(read_folders: Sequence[Path], settings: CorpusSettings, out: Path, *, hold_out_test: bool) -> None:
    """Make the folder `out` a `Corpus`. It refers to `read_folders` by relative path, so they must stay beside it."""
    tally, sources, first_rows = Tally(), [], dict[Path, int]()
    for folder in read_folders:
        first_rows |= dict.fromkeys(parts.list_parts(folder), tally.n_rows)
        tally.merge(parts.read_tally(folder))
        sources += read_json(folder / SOURCES_FILE)
    name, formats = corpus_name([source["path"] for source in sources]), {source["format"] for source in sources}
    check_tally(tally, settings, name)
    files, batches = steps.prepared_parts(first_rows, settings, out, tally)
    table, fields, protection = divide(files, batches, formats, Splitter(settings, name, hold_out_test), tally)
    record = {
        "settings": _recorded(settings),
        "hold_out_test": hold_out_test,
        "sources": sorted(source["fingerprint"] for source in sources),
        "text_column": tally.text_column,
        "protection": protection,
    }
    write_json(out / parts.TALLY_FILE, tally.model_dump())
    _write_rows(table, settings, out)
    write_json(out / parts.INDEX_FILE, {"fields": fields, "parts": _index(table, files, out), "record": record})


class Divided(NamedTuple):
    rows: pa.Table
    fields: list[str]
    protection: Protection


def divide(
    files: Sequence[Path], batches: Iterable[pa.Table], formats: set[str], splitter: Splitter, tally: Tally
) -> Divided:
    """All that needs the whole corpus at once. Each batch has documents of one file, with their `OFFSET` in it."""
    settings, name = splitter.settings, splitter.name
    bulk_filter = bool(FLICKR_FORMATS & formats) if settings.bulk_filter is None else settings.bulk_filter
    table, fields = _gather(batches, tally, name, bulk_filter=bulk_filter)
    if _may_be_swapped(formats, settings):
        check_on_land(degrees_of(table), name)
    table = table.append_column(IDENTITY, pa.array(identities(Rows(table, files))))
    if bulk_filter:
        table = filters.drop(table, _is_repeated_upload(table), "a bulk upload: same user, same text", tally)
    author_fields = fields if any(FORMATS[format_name].is_table for format_name in formats) else None
    division = Division(Rows(table, files), splitter, tally, author_fields)
    table = division.divided()
    tally.read = len(table)
    return Divided(table, fields, division.protection)


def corpus_name(sources: Sequence[str]) -> str:
    return f"{sources[0]} and {len(sources) - 1:,} more" if len(sources) > 1 else "".join(sources) or "the corpus"


def _may_be_swapped(formats: Iterable[str], settings: CorpusSettings) -> bool:
    is_stated = settings.lat_column or settings.lon_column or settings.point_order or settings.labels
    return set(formats) <= SWAPPABLE_FORMATS and not is_stated


def _gather(batches: Iterable[pa.Table], tally: Tally, name: str, *, bulk_filter: bool) -> tuple[pa.Table, list[str]]:
    """The table of `Rows` but for their identities, and the names of the fields."""
    summaries, fields, has_words = [], dict[str, str](), False
    for number, batch in enumerate(batches):
        summaries.append(_summarise(batch, number, bulk_filter=bulk_filter))
        fields = {name_key(field): field for field in field_names(batch.column_names)} | fields
        has_words = has_words or bool(fields) or not filters.is_blank(batch["text"]).all()
    if not any(map(len, summaries)):
        raise with_reasons(f"{name}: no document is left after the preparation.", tally)
    if not has_words:
        raise GeovwError(f"{name}: every text is empty. Name the right column with --set text_column=NAME.")
    return pa.concat_tables(summaries, promote_options="default").combine_chunks(), sorted(fields.values())


def _summarise(batch: pa.Table, part: int, *, bulk_filter: bool) -> pa.Table:
    """What is kept in memory of a part's documents: everything but their text and fields."""
    kept = [*ROW_COLUMNS, ROW, OFFSET, CITY, UNCERTAINTY_KM]
    columns = {name: batch[name] for name in kept if name in batch.column_names}
    columns[PART] = np.full(len(batch), part, np.int32)
    if bulk_filter:
        columns[UPLOAD] = combine(hash_strings(batch["user"]), filters.hash_word_sets(batch["text"]))
    # A copy, so that the part's pages can leave memory with its map.
    return pa.table(columns).take(np.arange(len(batch)))


def _is_repeated_upload(rows: pa.Table) -> np.ndarray:
    """All but the lowest id of each user's documents with the same words."""
    ranked = pa.table({"id": pc.utf8_lpad(rows["id"].fill_null(""), ID_DIGITS, "0"), "hash": rows[IDENTITY]})
    order = pc.sort_indices(ranked, [("id", "ascending"), ("hash", "ascending")]).to_numpy()
    repeated = np.empty(len(rows), bool)
    repeated[order] = occurrence(rows[UPLOAD].to_numpy()[order]) > 0
    return repeated & rows["user"].is_valid().to_numpy()


def _recorded(settings: CorpusSettings) -> dict[str, Any]:
    """The settings that were changed. A file keeps only its name, as its folders may be named after its owner."""
    changed = settings.model_dump(mode="json", exclude_defaults=True)
    changed |= {key: Path(changed[key]).name for key in changed.keys() & {"geo_tags", "cities"}}
    return changed | ({"labels": [Path(path).name for path in settings.labels]} if settings.labels else {})


def _write_rows(rows: pa.Table, settings: CorpusSettings, out: Path) -> None:
    table = parts.replace(rows.select([*ROW_COLUMNS, "group", "author"]), "id", ids_or_numbers(rows))
    given = [rows[CITY]] if CITY in rows.column_names else []
    if settings.cities:
        from geovw.geo.cities import load_cities, nearest_city

        given.append(nearest_city(degrees_of(rows), load_cities(settings.cities)))
    if given:
        table = table.append_column("city", pc.coalesce(*given))
    parts.write_table(out / parts.ROWS_FILE, table.combine_chunks())
    np.save(out / parts.OFFSETS_FILE, rows[OFFSET].to_numpy())


def _index(rows: pa.Table, files: Sequence[Path], out: Path) -> list[dict[str, Any]]:
    numbers, starts, counts = np.unique(rows[PART].to_numpy(), return_index=True, return_counts=True)
    index = []
    for number, start, count in zip(numbers.tolist(), starts.tolist(), counts.tolist(), strict=True):
        path = os.path.relpath(files[number].resolve(), out.resolve())
        index.append({"path": path, "start": start, "stop": start + count})
    return index
