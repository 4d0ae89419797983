"""Giving a user's table back, whole, with coordinates added where it had none."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from geovw.corpus.detect import detect_format
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.delimited import header_of as csv_header
from geovw.corpus.formats.excel import header_of as sheet_header
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError
from geovw.model.fill import converted, delimited, json_lines, sheet
from geovw.model.fill.additions import Additions

FillWriter = Callable[[Iterable[Additions], BinaryIO], None]

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def fill_writer(source: Path, output: Path | None, settings: CorpusSettings, trained_on: str | None) -> FillWriter:
    """Where the output is of the input's own kind, the input is copied with the new cells set into it."""
    format_name = detect_format(source, settings, trained_on)
    if not FORMATS[format_name].is_table or format_name == "geojson":
        raise GeovwError(f"{source}: --fill takes a table, but this is {FORMATS[format_name].description}.")
    suffix = output.suffix.lower() if output else ".jsonl" if format_name == "jsonl" else ".csv"
    unpacked = source.with_suffix("") if source.suffix.lower() in _COMPRESSED_SUFFIXES else source
    is_same_kind = suffix == unpacked.suffix.lower()
    if format_name == "csv" and (output is None or is_same_kind):
        return partial(delimited.write_filled, source, csv_header(source, settings, trained_on), settings.encoding)
    if format_name == "excel" and is_same_kind and suffix in sheet.SUFFIXES:
        return partial(sheet.write_filled, source, sheet_header(source, settings, trained_on))
    is_json_lines = format_name == "jsonl" and json_lines.has_a_record_a_line(source, settings)
    if is_json_lines and (suffix == ".jsonl" or is_same_kind):
        return partial(json_lines.write_filled, source, settings.encoding)
    if suffix not in converted.SUFFIXES:
        raise GeovwError(
            f"{output}: with --fill, the output's name must end in one of {', '.join(converted.SUFFIXES)}."
        )
    metadata = converted.parquet_metadata(source) if format_name == "parquet" else {}
    return partial(converted.write_filled, source, suffix, metadata)
