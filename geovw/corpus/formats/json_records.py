"""Records from JSON: a line decoded to a type, passing over unwanted keys, or the items of one large document."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import ijson
import msgspec

from geovw.corpus.formats.source import BadRecord, Source
from geovw.corpus.streams import LimitedStream, text_chunks
from geovw.errors import GeovwError

Shape = TypeVar("Shape")
RECORD_SEPARATOR = "\x1e"


def decoder(shape: type[Shape]) -> Callable[[str], Shape]:
    """A function from one line to a `shape`, which raises `BadRecord` if the line is not one."""
    # Not strict, so that a number which was saved as a string still reads.
    decode = msgspec.json.Decoder(shape, strict=False).decode

    def decode_line(line: str) -> Shape:
        try:
            return decode(line)
        except msgspec.ValidationError:
            raise BadRecord("JSON of an unknown shape") from None
        except (msgspec.DecodeError, RecursionError):
            raise BadRecord("not valid JSON") from None

    return decode_line


def json_stream(source: Source) -> LimitedStream:
    chunks = text_chunks(source.path, source.settings.encoding)
    encoded = (chunk.replace(RECORD_SEPARATOR, " ").encode() for chunk in chunks if chunk)
    return LimitedStream(source.path, ijson.from_iter(encoded).read)


def json_items(source: Source, prefix: str) -> Iterator[tuple[int, Any]]:
    """The values at an ijson `prefix`, such as `features.item`, numbered from 1."""
    stream = json_stream(source)
    try:
        for item in ijson.items(stream, prefix, use_float=True, multiple_values=True):
            yield stream.record_ended(), item
    except ijson.JSONError as error:
        cause = f"not valid JSON ({str(error).splitlines()[0]})"
        raise GeovwError(f"{source.path}: {cause}. It may be truncated, or of another `format`.") from error
