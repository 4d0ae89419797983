"""Typed decoding of JSON lines, which passes over the keys that a reader has no use for."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from geovw.corpus.formats.records import Junk

Shape = TypeVar("Shape")


def decoder(shape: type[Shape]) -> Callable[[str], Shape]:
    """A function from one line to a `shape`, which raises `Junk` if the line is not one."""
    # Not strict, so that a number which was saved as a string still reads.
    decode = msgspec.json.Decoder(shape, strict=False).decode

    def decode_line(line: str) -> Shape:
        try:
            return decode(line)
        except msgspec.ValidationError:
            raise Junk("JSON of an unknown shape") from None
        except (msgspec.DecodeError, RecursionError):
            raise Junk("not valid JSON") from None

    return decode_line
