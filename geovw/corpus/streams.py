"""From a file, compressed or not, or from standard input, to text and lines in bounded memory."""

import codecs
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

import numpy as np
from xopen import xopen

from geovw.corpus.limits import MAX_RECORD_BYTES, record_too_long
from geovw.errors import GeovwError

STDIN = Path("-")
BUFFER_BYTES = 2**18
BLOCK_BYTES = 2**21


class _Decompressed(io.RawIOBase):
    """A file's plain bytes. Failures are explained here, where they cannot be mistaken for the caller's own."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._source: Any = io.BytesIO()
        try:
            self._source = xopen(path, "rb", threads=0)
        except OSError as error:
            raise GeovwError(f"{path}: cannot be read: {error.strerror or error}.") from error

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._source.readinto(buffer)
        except EOFError as error:
            raise GeovwError(f"{self._path}: the archive is truncated. Download or copy it again.") from error
        except Exception as error:  # Each decompressor has an exception class of its own.
            if isinstance(error, OSError) and error.errno:
                raise GeovwError(f"{self._path}: cannot be read: {error.strerror}.") from error
            raise GeovwError(f"{self._path}: the archive is corrupt, or is not what its name says: {error}.") from error

    def close(self) -> None:
        self._source.close()
        super().close()


def open_binary(path: Path) -> io.BufferedReader:
    """Open a plain, gzip, bzip2, xz or zstd file, of one stream or many. The result cannot seek."""
    return io.BufferedReader(_Decompressed(path), BUFFER_BYTES)


class LimitedStream:
    """A stream for a parser to pull from, which fails if too much is pulled between calls of `record_ended`."""

    def __init__(self, path: Path, read: Callable[[int], bytes]) -> None:
        self._path = path
        self._read = read
        self._records = 0
        self._pending_bytes = 0

    def read(self, size: int) -> bytes:
        chunk = self._read(size)
        self._pending_bytes += len(chunk)
        if self._pending_bytes > MAX_RECORD_BYTES:
            raise record_too_long(f"{self._path}, record {self._records + 1}")
        return chunk

    def record_ended(self) -> int:
        """Start afresh, and return the number of the record that ended."""
        self._pending_bytes = 0
        self._records += 1
        return self._records


def count_byte(data: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def text_chunks(path: Path, encoding: str) -> Iterator[str]:
    """The decoded file, without its byte-order mark, in pieces that may end anywhere."""
    return (chunk for _, chunk in _numbered_chunks(path, encoding, BUFFER_BYTES))


def _numbered_chunks(path: Path, encoding: str, chunk_bytes: int) -> Iterator[tuple[int, str]]:
    """Each piece with the number of the line in which it starts."""
    decoder = codecs.getincrementaldecoder("utf-8-sig" if encoding == "utf-8" else encoding)()
    line = 1
    with nullcontext(sys.stdin.buffer) if path == STDIN else open_binary(path) as stream:
        # Lines from a slow pipe are answered as they come, not when a whole chunk has gathered.
        read = cast(io.BufferedReader, stream).read1 if path == STDIN else stream.read
        try:
            while chunk := read(chunk_bytes):
                yield line, decoder.decode(chunk)
                line += count_byte(chunk, b"\n") or count_byte(chunk, b"\r")
            yield line, decoder.decode(b"", final=True)
        except UnicodeError as error:
            line += error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
            # Windows writes cp1252. Latin-1 would read it without complaint, but garble such letters as Ž.
            likelier = "cp1252" if encoding == "utf-8" else "utf-8"
            raise GeovwError(
                f"{path}, line {line}: the text is not {encoding}. Name the file's encoding in the `encoding` "
                f"setting, as in --set encoding={likelier}."
            ) from error


def line_blocks(path: Path, encoding: str, *, cr_ends_line: bool = True) -> Iterator[str]:
    """The decoded file in blocks of whole lines, which end in LF or CRLF, or in CR if `cr_ends_line`."""
    held = ""
    for line, chunk in _numbered_chunks(path, encoding, BLOCK_BYTES):
        held += chunk
        # A CR at the very end may be half of a CRLF.
        end = max(held.rfind("\n"), held.rfind("\r", 0, -1) if cr_ends_line else -1) + 1
        if len(held) - end > MAX_RECORD_BYTES:
            raise record_too_long(f"{path}, line {line}")
        if end:
            block, held = held[:end], held[end:]
            yield block
    if held:
        yield held


def numbered_blocks(path: Path, encoding: str) -> Iterator[tuple[range, str]]:
    """The numbers of a block's lines, and the lines with LF between them."""
    first = 1
    for block in line_blocks(path, encoding):
        unified = io.StringIO(block, newline=None).read() if "\r" in block else block
        lines = unified.removesuffix("\n")
        numbers = range(first, first + lines.count("\n") + 1)
        yield numbers, lines
        first = numbers.stop


def text_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Each line that is not empty, with its number from 1. A lone CR ends no line, as dumps leave it in their texts."""
    first = 1
    for block in line_blocks(path, encoding, cr_ends_line=False):
        lines = block.split("\n")
        for number, line in enumerate(lines, first):
            if content := line.rstrip("\r").removeprefix("\ufeff"):
                yield number, content
        first += len(lines) - 1
