"""From a file, compressed or not, to lines, and from records to Arrow tables, all in bounded memory."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
from xopen import xopen

from geovw.corpus.documents import SCHEMA
from geovw.errors import GeovwError

Item = TypeVar("Item")

# The longest Wikipedia record is a few megabytes, so a longer one than this means a broken or mistaken file.
MAX_RECORD_BYTES = 64 * 2**20
BUFFER_BYTES = 2**18
BATCH_ROWS = 8192
BATCH_CHARACTERS = 4 * 2**20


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


def oversized(where: str) -> GeovwError:
    return GeovwError(
        f"{where}: a record is longer than the limit of {MAX_RECORD_BYTES // 2**20} MB. "
        "Check that the file is whole, and that the `format` setting suits it."
    )


class Metered:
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
            raise oversized(f"{self._path}, record {self._records + 1}")
        return chunk

    def record_ended(self) -> int:
        """Start afresh, and return the number of the record that ended."""
        self._pending_bytes = 0
        self._records += 1
        return self._records


def byte_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each line that is not empty, with its number from 1. Only LF ends a line; it is removed, as is a CR before it."""
    with open_binary(path) as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_RECORD_BYTES + 1), b""), 1):
            if len(line) > MAX_RECORD_BYTES:
                raise oversized(f"{path}, line {number}")
            if content := line.rstrip(b"\r\n"):
                yield number, content


def wrong_encoding(where: str, encoding: str) -> GeovwError:
    return GeovwError(
        f"{where}: the text is not {encoding}. Name the file's encoding in the `encoding` setting, "
        "as in --set encoding=latin-1."
    )


def text_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """`byte_lines`, decoded, without a byte-order mark. The encoding must write LF as ASCII does."""
    for number, line in byte_lines(path):
        try:
            text = line.decode(encoding)
        except UnicodeError as error:
            raise wrong_encoding(f"{path}, line {number}", encoding) from error
        yield number, text.removeprefix("\ufeff")


def chunks(records: Iterable[Item], characters_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Gather records into lists that are bounded in length and in text."""
    held: list[Item] = []
    characters = 0
    for record in records:
        held.append(record)
        characters += characters_of(record)
        if len(held) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield held
            held, characters = [], 0
    if held:
        yield held


def batches(records: Iterable[Mapping[str, Any]], fields: Sequence[str] = ()) -> Iterator[pa.Table]:
    """Gather records into tables of bounded size, with the document columns, `fields` as strings, then `line`.

    A key that a record lacks is null, and a key that is no column is ignored.
    """
    row = pa.struct([*SCHEMA, *((name, pa.string()) for name in fields), ("line", pa.int64())])
    for held in chunks(records, lambda record: len(record.get("text") or "")):
        yield pa.Table.from_struct_array(pa.array(held, row))
