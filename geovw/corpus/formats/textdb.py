"""TextGrounder's textdb: a folder with a schema file and tab-separated data files for each split."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from geovw.corpus.formats.counts import counts_text
from geovw.corpus.formats.signatures import TEXTDB_NAME
from geovw.corpus.formats.source import (
    MAX_INTEGER_DIGITS,
    BadRecord,
    Batches,
    NotADocument,
    Record,
    Source,
    epoch_ms,
    point,
)
from geovw.corpus.streams import text_lines
from geovw.corpus.values import split_in_name
from geovw.errors import GeovwError

# Only these columns become fields: others, such as `city`, `positions` and `location-*`, hold the answer.
FIELD_COLUMNS = {
    "user_location": "location",
    "time_zone": "timezone",
    "lang": "lang",
    "followers": "followers",
    "following": "following",
}
TEXT_COLUMNS = ("text", "unigram-counts", "ngram-counts", "rawtags")
ESCAPE = re.compile("%(25|09|0A|0C|0D|3A|20|3E)", re.IGNORECASE)


@dataclass
class Schema:
    columns: list[str]
    constants: dict[str, str]


def read(source: Source) -> Batches:
    schemas = {file: _read_schema(_schema_file(file), source.settings.encoding) for file in _data_files(source.path)}
    columns = {column for schema in schemas.values() for column in schema.columns}
    fields = [field for field, column in FIELD_COLUMNS.items() if column in columns]
    for file, schema in schemas.items():
        schema.constants.setdefault("split", split_in_name(file) or "")
        yield from replace(source, path=file).documents(partial(_document, schema, source.located_only), fields)


def _data_files(path: Path) -> list[Path]:
    # A schema file does not stand for its data, or `folder/*` would read every document twice.
    candidates = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    files = [file for file in candidates if (name := TEXTDB_NAME.fullmatch(file.name)) and name["part"] == "data"]
    if not files:
        raise GeovwError(f"{path}: no textdb data here. Give the corpus's folder, or its *.data.txt files alone.")
    return files


def _schema_file(data_file: Path) -> Path:
    """The schema of the same split. Prefixes need not agree, so of several the most alike is taken."""
    split = split_in_name(data_file)
    schemas = [file for file in sorted(data_file.parent.glob("[!.]*.schema.txt")) if split_in_name(file) == split]
    if not schemas:
        raise GeovwError(f"{data_file}: its folder has no *.schema.txt file for the same split to name its columns.")
    return max(schemas, key=lambda file: SequenceMatcher(None, file.name, data_file.name).ratio())


def _read_schema(path: Path, encoding: str) -> Schema:
    columns, *constants = [line.split("\t") for _, line in text_lines(path, encoding)] or [[]]
    if not set(columns) & set(TEXT_COLUMNS):
        raise GeovwError(f"{path}, line 1: the schema has none of the columns {', '.join(TEXT_COLUMNS)}.")
    return Schema(columns, {cells[0]: cells[1] for cells in constants if len(cells) > 1})


def _document(schema: Schema, located_only: bool, line: str) -> Record:
    cells = line.split("\t")
    if len(cells) != len(schema.columns):
        raise BadRecord("not as many columns as the schema has")
    row = schema.constants | dict(zip(schema.columns, cells, strict=True))

    def first(*columns: str) -> str | None:
        return next((_unescape(row[column]) for column in columns if row.get(column)), None)

    if row.get("redir") or row.get("namespace", "Main") != "Main":
        raise NotADocument("not an article")
    lat, _, lon = row.get("coord", "").strip("() ").partition(",")
    record = point(lat, lon, required=located_only) | {
        "id": first("user") if row.get("corpus-type") == "twitter-user" else first("id", "photo-id", "title", "user"),
        "text": _text(row),
        "user": first("user", "owner-id"),
        "split": "train" if row["split"] == "training" else first("split"),
        "date": epoch_ms(row.get("min-timestamp", "")),
    }
    return record | {field: first(column) for field, column in FIELD_COLUMNS.items()}


def _text(row: dict[str, str]) -> str:
    if text := row.get("text"):
        is_list = row.get("corpus-type", "").startswith("twitter")
        return _unescape(text.replace(">>", "\n") if is_list else text)
    if counts := row.get("unigram-counts") or row.get("ngram-counts"):
        return counts_text([_counted(entry) for entry in counts.split(" ") if entry])
    return _unescape(row.get("rawtags", "").replace(">>", "\n"))


def _counted(entry: str) -> tuple[str, int]:
    """`word:3`, or `word:word:3` for an n-gram."""
    words, _, count = entry.rpartition(":")
    if not words or not count.isdecimal() or len(count) > MAX_INTEGER_DIGITS:
        raise BadRecord("a word count that is not word:number")
    return _unescape(words.replace(":", " ")), int(count)


def _unescape(text: str) -> str:
    return ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "%" in text else text
