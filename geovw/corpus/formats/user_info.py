"""Rahimi's `user_info.{train,dev,test}.gz` for GeoText, TwUS and TwWorld: user, latitude, longitude, all their text."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from geovw.corpus.documents import Tally
from geovw.corpus.formats.records import Junk, Record, Source, point
from geovw.corpus.formats.special import split_in_name
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import batches, text_lines

POST_SEPARATOR = " ||| "


def read(path: Path, settings: CorpusSettings, tally: Tally, *, located_only: bool = False) -> Iterator[pa.Table]:
    split = split_in_name(path)

    def parse(line: str) -> Record:
        cells = line.split("\t", 3)
        if len(cells) < 4:
            raise Junk("fewer than 4 columns")
        user, lat, lon, posts = cells
        return point(lat, lon) | {"id": user, "user": user, "text": posts.replace(POST_SEPARATOR, "\n"), "split": split}

    return batches(Source(path, "a user_info file", tally).parse(text_lines(path, settings.encoding), parse))
