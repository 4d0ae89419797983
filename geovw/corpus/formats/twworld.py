"""Han's release of TwWorld: a user a line, as JSON with word counts. Its `city` is the answer, and is not read."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from msgspec import Struct

from geovw.corpus.documents import Tally
from geovw.corpus.formats.counts import counts_text
from geovw.corpus.formats.records import Record, Source, point
from geovw.corpus.formats.special import split_in_name
from geovw.corpus.formats.typed_json import decoder
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import batches, text_lines


class User(Struct):
    uid: str | int
    fea: dict[str, int]
    lat: float | None = None
    lon: float | None = None


def read(path: Path, settings: CorpusSettings, tally: Tally, *, located_only: bool = False) -> Iterator[pa.Table]:
    decode = decoder(User)
    split = split_in_name(path)

    def parse(line: str) -> Record:
        user = decode(line)
        name = str(user.uid)
        text = counts_text(user.fea.items())
        return point(user.lat, user.lon) | {"id": name, "user": name, "text": text, "split": split}

    return batches(Source(path, "TwWorld's JSON lines", tally).parse(text_lines(path, settings.encoding), parse))
