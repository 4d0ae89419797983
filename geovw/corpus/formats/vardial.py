"""VarDial's social media geolocation task: latitude, longitude and text, or text alone in a blind test file."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from geovw.corpus.documents import Tally
from geovw.corpus.formats.records import Junk, Record, Source, point
from geovw.corpus.formats.special import split_in_name
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import batches, text_lines


def read(path: Path, settings: CorpusSettings, tally: Tally, *, located_only: bool = False) -> Iterator[pa.Table]:
    split = split_in_name(path)

    def parse(line: str) -> Record:
        match line.split("\t", 2):
            case [lat, lon, text]:
                return point(lat, lon) | {"text": text, "split": split}
            case [text] if not located_only:
                return {"text": text, "split": split}
        raise Junk("fewer than 3 columns")

    return batches(Source(path, "a labelled VarDial file", tally).parse(text_lines(path, settings.encoding), parse))
