"""YFCC100M: a Flickr photo a line, in 23 or 25 tab-separated columns, with form-encoded text."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote_plus

import pyarrow as pa

from geovw.corpus.documents import Tally
from geovw.corpus.formats.flickr import tag_text
from geovw.corpus.formats.records import Junk, Record, Source, epoch_ms, point
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import batches, text_lines


def read(path: Path, settings: CorpusSettings, tally: Tally, *, located_only: bool = False) -> Iterator[pa.Table]:
    def parse(line: str) -> Record:
        cells = line.split("\t")
        if len(cells) == 25:
            del cells[2], cells[0]  # The later layout adds a hash and a line number.
        if len(cells) != 23:
            raise Junk("neither 23 nor 25 columns")
        photo, user, _, _, uploaded_s, _, title, description, tags, _, lon, lat = cells[:12]
        return point(lat, lon, required=located_only) | {
            "id": photo,
            "text": tag_text(map(unquote_plus, tags.split(","))),
            "user": user,
            # The date taken comes from the camera's clock, which is often unset.
            "date": epoch_ms(uploaded_s + "000") if uploaded_s else None,
            "title": unquote_plus(title),
            "description": unquote_plus(description),
        }

    source = Source(path, "a YFCC100M file", tally)
    return batches(source.parse(text_lines(path, settings.encoding), parse), ["title", "description"])
