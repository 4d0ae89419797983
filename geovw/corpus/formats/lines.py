"""Plain text with one document a line, from a file or from standard input."""

import pyarrow as pa

from geovw.corpus.columns import LINE
from geovw.corpus.formats.source import Batches, Source
from geovw.corpus.streams import numbered_blocks


def read(source: Source) -> Batches:
    for numbers, lines in numbered_blocks(source.path, source.settings.encoding):
        yield pa.table({"text": pa.array(lines.split("\n"), pa.large_string()), LINE: pa.array(numbers, pa.int64())})
