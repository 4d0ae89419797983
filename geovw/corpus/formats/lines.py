"""Plain text with one document a line, from a file or from standard input."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import cast

import pyarrow as pa

from geovw.corpus.columns import LINE
from geovw.corpus.documents import Tally
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import MAX_RECORD_BYTES, open_binary, oversized, wrong_encoding

STDIN = Path("-")
BLOCK_BYTES = 2**21


def text_blocks(path: Path, encoding: str, *, whole_lines: bool = True) -> Iterator[str]:
    """The decoded file in blocks of whole lines, which may end in LF, CRLF or CR, without its byte-order mark."""
    decoder = codecs.getincrementaldecoder("utf-8-sig" if encoding == "utf-8" else encoding)()
    held, n_lines = "", 0
    with nullcontext(sys.stdin.buffer) if path == STDIN else open_binary(path) as stream:
        # Lines from a slow pipe are answered as they come, not when a whole block has gathered.
        read_block = cast(io.BufferedReader, stream).read1 if path == STDIN else stream.read
        while True:
            chunk = read_block(BLOCK_BYTES)
            try:
                held += decoder.decode(chunk, final=not chunk)
            except UnicodeError as error:
                before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
                raise wrong_encoding(f"{path}, line {n_lines + before.count(10) + 1}", encoding) from error
            # A CR at the very end may be half of a CRLF.
            end = max(held.rfind("\n"), held.rfind("\r", 0, -1)) + 1 if chunk and whole_lines else len(held)
            if len(held) - end > MAX_RECORD_BYTES:
                raise oversized(f"{path}, line {n_lines + 1}")
            if end:
                block, held = held[:end], held[end:]
                n_lines += block.count("\n") or block.count("\r")
                yield block
            if not chunk:
                return


def numbered_blocks(path: Path, encoding: str) -> Iterator[tuple[range, str]]:
    """The numbers of a block's lines, and the lines with LF between them."""
    first = 1
    for block in text_blocks(path, encoding):
        unified = io.StringIO(block, newline=None).read() if "\r" in block else block
        lines = unified.removesuffix("\n")
        numbers = range(first, first + lines.count("\n") + 1)
        yield numbers, lines
        first = numbers.stop


def read(path: Path, settings: CorpusSettings, tally: Tally) -> Iterator[pa.Table]:
    for numbers, lines in numbered_blocks(path, settings.encoding):
        yield pa.table({"text": pa.array(lines.split("\n"), pa.large_string()), LINE: pa.array(numbers, pa.int64())})
