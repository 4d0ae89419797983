"""VarDial's social media geolocation task: latitude, longitude and text, or text alone in a blind test file."""

from geovw.corpus.formats.source import BadRecord, Batches, Record, Source, point
from geovw.corpus.values import split_in_name


def read(source: Source) -> Batches:
    split = split_in_name(source.path)

    def parse(line: str) -> Record:
        match line.split("\t", 2):
            case [lat, lon, text]:
                return point(lat, lon) | {"text": text, "split": split}
            case [text] if not source.located_only:
                return {"text": text, "split": split}
        raise BadRecord("fewer than 3 columns")

    return source.documents(parse)
