"""The workflow's two corpus jobs: read each source into parts, then prepare and split them all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import filters, parts, splits, steps
from geovw.corpus.checks import check_not_swapped, check_on_land, check_tally, count_aside, degrees_of, with_reasons
from geovw.corpus.columns import CITY, INTERNAL, field_names, name_key
from geovw.corpus.documents import SPLITS, Tally
from geovw.corpus.hashing import combine, hash_strings, occurrence
from geovw.corpus.parts import Corpus
from geovw.corpus.read import detect_format, read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError
from geovw.runtime.files import read_json, write_json

__all__ = ["Corpus", "prepare", "read_source"]

SOURCES_FILE = "sources.json"
ROW_COLUMNS = ["id", "lat", "lon", "split", "user", "date"]
PART, CONTENT, UPLOAD = (INTERNAL + name for name in ("part", "content", "upload"))
# Padded to the length of a 64-bit number, numeric ids sort by their value.
ID_DIGITS = 20
FLICKR_FORMATS = {"yfcc", "cophir"}
# In the other formats the order of coordinates is not up to whoever saved the file.
SWAPPABLE_FORMATS = {"csv", "excel", "jsonl", "parquet"}


def read_source(paths: Sequence[Path], settings: CorpusSettings, out: Path, *, fields: Sequence[str] = ()) -> None:
    """Stream files into Arrow parts in the folder `out`, with the tally of what was set aside."""
    total = Tally()
    formats = {str(path): detect_format(path, settings) for path in paths}

    def documents() -> Iterator[pa.Table]:
        for path in paths:
            tally = Tally()
            yield from read_documents(path, settings, tally, fields=fields)
            # One swapped file must not hide among many good ones.
            check_not_swapped(tally, str(path))
            total.merge(tally)

    parts.write_parts(documents(), out)
    write_json(out / parts.TALLY_FILE, total.model_dump())
    write_json(out / SOURCES_FILE, formats)


def prepare(read_folders: Sequence[Path], settings: CorpusSettings, out: Path, *, hold_out_test: bool) -> None:
    """Make the folder `out` a `Corpus`. It refers to `read_folders` by relative path, so they must stay beside it."""
    tally, formats = Tally(), dict[str, str]()
    for folder in read_folders:
        tally.merge(parts.read_tally(folder))
        formats |= read_json(folder / SOURCES_FILE)
    name = corpus_name(list(formats))
    check_tally(tally, settings, name)
    read_parts = [file for folder in read_folders for file in parts.list_parts(folder)]
    if settings.bulk_filter is None:
        settings = settings.model_copy(update={"bulk_filter": bool(FLICKR_FORMATS & set(formats.values()))})

    summaries, fields, has_words = [], dict[str, str](), False
    files, batches = steps.prepared_parts(read_parts, settings, out, tally)
    for number, batch in enumerate(batches):
        summaries.append(_summarise(batch, number, settings))
        fields = {name_key(field): field for field in field_names(batch.column_names)} | fields
        has_words = has_words or bool(fields) or not filters.is_blank(batch["text"]).all()
    rows = pa.concat_tables(summaries) if summaries else None
    if rows is None or not len(rows):
        raise with_reasons(f"{name}: no document is left after the preparation.", tally)
    if not has_words:
        raise GeovwError(f"{name}: every text is empty. Name the right column with --set text_column=NAME.")
    if may_be_swapped(formats.values(), settings):
        check_on_land(degrees_of(rows), name)
    if settings.bulk_filter:
        rows = filters.drop(rows, _is_repeated_upload(rows), "a bulk upload: same user, same text", tally)
    rows = _split(rows, settings, tally, name, hold_out_test=hold_out_test)
    tally.read = len(rows)
    write_json(out / parts.TALLY_FILE, tally.model_dump())
    _write_rows(rows, settings, out)
    _write_index(rows, files, sorted(fields.values()), out)


def corpus_name(sources: Sequence[str]) -> str:
    return f"{sources[0]} and {len(sources) - 1:,} more" if len(sources) > 1 else "".join(sources) or "the corpus"


def may_be_swapped(formats: Iterable[str], settings: CorpusSettings) -> bool:
    return set(formats) <= SWAPPABLE_FORMATS and not (settings.lat_column or settings.lon_column or settings.labels)


def _summarise(batch: pa.Table, part: int, settings: CorpusSettings) -> pa.Table:
    """What is kept in memory of a part's documents: everything but their text and fields."""
    lat, lon = degrees_of(batch).T
    columns = {name: batch[name] for name in [*ROW_COLUMNS, CITY, steps.OFFSET] if name in batch.column_names}
    columns[PART] = np.full(len(batch), part, np.int32)
    columns[CONTENT] = combine(hash_strings(batch["text"]), hash_strings(batch["id"]), lat, lon)
    if settings.bulk_filter:
        columns[UPLOAD] = combine(hash_strings(batch["user"]), filters.hash_word_sets(batch["text"]))
    # A copy, so that the part's pages can leave memory with its map.
    return pa.table(columns).take(np.arange(len(batch)))


def _is_repeated_upload(rows: pa.Table) -> np.ndarray:
    """All but the lowest id of each user's documents with the same words."""
    ranked = pa.table({"id": pc.utf8_lpad(rows["id"].fill_null(""), ID_DIGITS, "0"), "hash": rows[CONTENT]})
    order = pc.sort_indices(ranked, [("id", "ascending"), ("hash", "ascending")]).to_numpy()
    repeated = np.empty(len(rows), bool)
    repeated[order] = occurrence(rows[UPLOAD].to_numpy()[order]) > 0
    return repeated & rows["user"].is_valid().to_numpy()


def _split(rows: pa.Table, settings: CorpusSettings, tally: Tally, name: str, *, hold_out_test: bool) -> pa.Table:
    codes = splits.assign_splits(rows, rows[CONTENT].to_numpy(), settings, name, hold_out_test=hold_out_test)
    for code, reason in splits.REASONS.items():
        count_aside(tally, reason, codes == code, lambda row: filters.row_name(rows, row), fault=False)
    kept = codes < len(SPLITS)
    return parts.replace(rows.filter(kept), "split", pa.array(SPLITS).take(codes[kept]))


def _write_rows(rows: pa.Table, settings: CorpusSettings, out: Path) -> None:
    numbers = pa.array(np.arange(len(rows))).cast(pa.string())
    table = parts.replace(rows.select(ROW_COLUMNS), "id", pc.coalesce(rows["id"], numbers))
    given = [rows[CITY]] if CITY in rows.column_names else []
    if settings.cities:
        from geovw.geo.cities import load_cities, nearest_city

        given.append(nearest_city(degrees_of(rows), load_cities(settings.cities)))
    if given:
        table = table.append_column("city", pc.coalesce(*given))
    parts.write_table(out / parts.ROWS_FILE, table.combine_chunks())


def _write_index(rows: pa.Table, files: Sequence[Path], fields: list[str], out: Path) -> None:
    np.save(out / parts.OFFSETS_FILE, rows[steps.OFFSET].to_numpy())
    numbers, starts, counts = np.unique(rows[PART].to_numpy(), return_index=True, return_counts=True)
    index = []
    for number, start, count in zip(numbers.tolist(), starts.tolist(), counts.tolist(), strict=True):
        path = os.path.relpath(files[number].resolve(), out.resolve())
        index.append({"path": path, "start": start, "stop": start + count})
    write_json(out / parts.INDEX_FILE, {"fields": fields, "parts": index})
