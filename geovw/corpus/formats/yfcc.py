"""YFCC100M: a Flickr photo a line, in 23 or 25 tab-separated columns, with form-encoded text."""

from urllib.parse import unquote_plus

from geovw.corpus.formats.flickr import tag_text
from geovw.corpus.formats.source import BadRecord, Batches, Record, Source, epoch_ms, point

_SHARED = ("user", "nickname", "taken", "uploaded_s", "device", "title", "description", "tags", "machine", "lon", "lat")
# The leading columns, by the number of all of them.
LAYOUTS = {23: ("photo", *_SHARED), 25: ("number", "photo", "hash", *_SHARED)}


def read(source: Source) -> Batches:
    def parse(line: str) -> Record:
        cells = line.split("\t")
        if len(cells) not in LAYOUTS:
            raise BadRecord("neither 23 nor 25 columns")
        row = dict(zip(LAYOUTS[len(cells)], cells, strict=False))
        return point(row["lat"], row["lon"], required=source.located_only) | {
            "id": row["photo"],
            "text": tag_text(map(unquote_plus, row["tags"].split(","))),
            "user": row["user"],
            # The date taken comes from the camera's clock, which is often unset.
            "date": epoch_ms(row["uploaded_s"], ms_per_unit=1000),
            "title": unquote_plus(row["title"]),
            "description": unquote_plus(row["description"]),
        }

    return source.documents(parse, ["title", "description"])
