"""Han's release of TwWorld: a user a line, as JSON with word counts. Its `city` is the answer, and is not read."""

from msgspec import Struct

from geovw.corpus.formats.counts import counts_text
from geovw.corpus.formats.json_records import decoder
from geovw.corpus.formats.source import Batches, Record, Source, point
from geovw.corpus.values import split_in_name


class User(Struct):
    uid: str | int
    fea: dict[str, int]
    lat: float | None = None
    lon: float | None = None


def read(source: Source) -> Batches:
    decode = decoder(User)
    split = split_in_name(source.path)

    def parse(line: str) -> Record:
        user = decode(line)
        name = str(user.uid)
        text = counts_text(user.fea.items())
        return point(user.lat, user.lon) | {"id": name, "user": name, "text": text, "split": split}

    return source.documents(parse)
