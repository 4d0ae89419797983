"""Copying a JSON Lines file with new values set into some of its records. The other lines stay as they are."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.json_records import envelope_key, records_prefix
from geovw.corpus.formats.source import Source
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import text_lines
from geovw.model.fill.additions import Additions


def has_a_record_a_line(path: Path, settings: CorpusSettings) -> bool:
    source = Source(path, FORMATS["jsonl"], settings, Tally())
    return records_prefix(source) is None and not envelope_key(source)


def write_filled(source: Path, encoding: str, batches: Iterable[Additions], file: BinaryIO) -> None:
    lines = text_lines(source, encoding)
    for batch in batches:
        changes = batch.changes()
        for number, line in lines:
            if number in changes:
                record = json.loads(line[line.index("{") : line.rindex("}") + 1])
                for name, value in changes[number].items():
                    _set(record, name, value)
                line = json.dumps(record, ensure_ascii=False)
            # Half of an emoji, which JSON allows, goes back as the escape that it came as.
            file.write(f"{line}\n".encode("utf-8", "backslashreplace"))
            if number == batch.lines[-1]:
                break
    file.writelines(f"{line}\n".encode() for _, line in lines)


def _set(record: dict[str, Any], name: str, value: Any) -> None:
    """A dotted name is a path through nested objects, unless the record has a key of that very name.

    >>> _set(record := {"geo": None}, "geo.lat", 1.5); record
    {'geo': {'lat': 1.5}}
    """
    outer, is_nested, inner = name.partition(".")
    if is_nested and name not in record and isinstance(nested := record.get(outer) or {}, dict):
        _set(nested, inner, value)
        record[outer] = nested
    else:
        record[name] = value
