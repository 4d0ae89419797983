"""Rahimi's `user_info.{train,dev,test}.gz` for GeoText, TwUS and TwWorld: user, latitude, longitude, all their text."""

from geovw.corpus.formats.source import BadRecord, Batches, Record, Source, point
from geovw.corpus.values import split_in_name

POST_SEPARATOR = " ||| "


def read(source: Source) -> Batches:
    split = split_in_name(source.path)

    def parse(line: str) -> Record:
        cells = line.split("\t", 3)
        if len(cells) < 4:
            raise BadRecord("fewer than 4 columns")
        user, lat, lon, posts = cells
        return point(lat, lon) | {"id": user, "user": user, "text": posts.replace(POST_SEPARATOR, "\n"), "split": split}

    return source.documents(parse)
