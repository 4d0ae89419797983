"""The records of a JSON file, however they are laid out: one a line, indented, in an array or under one key."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import ijson
import msgspec
import numpy as np

from geovw.corpus.formats.source import BadRecord, Source
from geovw.corpus.limits import MAX_JSON_DEPTH
from geovw.corpus.streams import LimitedStream, text_chunks
from geovw.errors import GeovwError

Shape = TypeVar("Shape")
RECORD_SEPARATOR = "\x1e"
# An X archive saves its JSON as a script.
ASSIGNMENT = r"^\s*window\.YTD\.[\w.]+\s*=\s*"
# The prefixes by which ijson finds records.
ARRAY_ITEMS, TOP_LEVEL = "item", ""
N_LAYOUT_EVENTS = 10_000

_INDENTED_START = re.compile(r'\{[ \t]*(?:"[^"\n]*"\s*:\s*\[\s*\{?[ \t]*)?[\r\n]')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def decoder(shape: type[Shape]) -> Callable[[Any], Shape]:
    """A function from a line, or a value already parsed, to a `shape`. It raises `BadRecord` if that is none."""
    # Not strict, so that a number which was saved as a string still reads.
    decode = msgspec.json.Decoder(shape, strict=False).decode

    def decode_record(record: Any) -> Shape:
        try:
            return decode(record) if isinstance(record, str) else msgspec.convert(record, shape, strict=False)
        except msgspec.ValidationError:
            raise BadRecord("JSON of an unknown shape") from None
        except (msgspec.DecodeError, RecursionError):
            raise BadRecord("not valid JSON") from None

    return decode_record


def records_prefix(source: Source) -> str | None:
    """The ijson prefix of the file's records, or None if there is one a line."""
    start = next(_chunks(source)).lstrip()
    if start.startswith("["):
        return ARRAY_ITEMS
    return TOP_LEVEL if _INDENTED_START.match(start) else None


def envelope_key(source: Source) -> str | None:
    """The key of an API's response that holds its records, as in `{"count": 2, "results": [{...}, {...}]}`.

    It is the first object's one list of objects with a text, if that object has no text itself.
    """
    own_keys: list[str] = []
    inner_keys: dict[str, dict[str, None]] = {}
    with suppress(ijson.JSONError):
        for prefix, event, value in islice(json_events(source), N_LAYOUT_EVENTS):
            if prefix == TOP_LEVEL and event not in ("start_map", "map_key"):
                break
            if event == "map_key" and prefix == TOP_LEVEL:
                own_keys.append(value)
            elif event == "map_key" and prefix == f"{own_keys[-1]}.{ARRAY_ITEMS}":
                inner_keys.setdefault(own_keys[-1], {})[value] = None
    lists = [key for key, names in inner_keys.items() if "text" in source.roles(list(names))]
    return lists[0] if len(lists) == 1 and "text" not in source.roles(own_keys) else None


def json_items(source: Source, prefix: str) -> Iterator[tuple[int, Any]]:
    """The values at an ijson `prefix`, such as `features.item`, numbered from 1."""
    stream = _stream(source)
    if source.format.unit == "line":
        source.format = source.format._replace(unit="record")
    try:
        for item in ijson.items(stream, prefix, use_float=True, multiple_values=True):
            yield stream.record_ended(), item
    except (ijson.JSONError, UnicodeError) as error:
        cause = f"not valid JSON ({str(error).splitlines()[0]})"
        raise GeovwError(f"{source.path}: {cause}. It may be truncated, or of another `format`.") from error


def json_events(source: Source) -> Iterator[tuple[str, str, Any]]:
    # Without `use_float`, ijson crashes the process on an integer of thousands of digits.
    return ijson.parse(_stream(source), use_float=True, multiple_values=True)


def _stream(source: Source) -> LimitedStream:
    nesting = Nesting(str(source.path))
    encoded = (nesting.checked(chunk.encode()) for chunk in _chunks(source) if chunk)
    return LimitedStream(source.path, ijson.from_iter(encoded).read)


def _chunks(source: Source) -> Iterator[str]:
    for number, chunk in enumerate(text_chunks(source.path, source.settings.encoding)):
        yield (chunk if number else re.sub(ASSIGNMENT, "", chunk)).replace(RECORD_SEPARATOR, " ")


def check_nesting(line: str, source: Source, number: int) -> None:
    if line.count("[") + line.count("{") > MAX_JSON_DEPTH:
        Nesting(source.at(number)).checked(line.encode())


class Nesting:
    """Follows the depth of JSON piece by piece, as parsers take memory by its square, or overflow their stack."""

    def __init__(self, where: str) -> None:
        self._where, self._depth, self._n_quotes, self._open_escape = where, 0, 0, b""

    def checked(self, piece: bytes) -> bytes:
        unescaped = (self._open_escape + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if unescaped.endswith(b"\\") else b""
        marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
        is_quote = marks == ord('"')
        is_in_string = np.logical_xor.accumulate(is_quote) ^ bool(self._n_quotes % 2)
        brackets = marks[~(is_quote | is_in_string)]
        steps = np.where((brackets == ord("[")) | (brackets == ord("{")), 1, -1)
        if self._depth + steps.cumsum().max(initial=0) > MAX_JSON_DEPTH:
            raise GeovwError(f"{self._where}: the JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels.")
        self._depth += int(steps.sum())
        self._n_quotes += int(is_quote.sum())
        return piece
