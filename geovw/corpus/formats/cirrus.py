"""Wikipedia's CirrusSearch dumps: an action line, then a line with a page's plain text and coordinates."""

from msgspec import Struct, field

from geovw.corpus.formats.json_records import decoder
from geovw.corpus.formats.source import BadRecord, Batches, NotADocument, Record, Source, point
from geovw.corpus.values import cell_text


class Action(Struct):
    id: str | int | None = field(name="_id", default=None)


class Position(Struct):
    lat: float | None = None
    lon: float | None = None


class GeoTag(Struct):
    coord: Position = field(default_factory=Position)
    primary: bool | None = None
    globe: str | None = None


class Line(Struct):
    index: Action | None = None
    page_id: str | int | None = None
    namespace: int | None = None
    title: str | None = None
    text: str | None = None
    coordinates: list[GeoTag] | None = None


def read(source: Source) -> Batches:
    decode = decoder(Line)
    action = Action()

    def parse(line: str) -> Record | None:
        nonlocal action
        announced, action = action, Action()
        page = decode(line)
        if page.index is not None:
            action = page.index
            return None
        if page.namespace is None:
            raise BadRecord("a record without a namespace")
        if page.namespace != 0 or not page.text:
            raise NotADocument("not an article")
        primary = (tag.coord for tag in page.coordinates or () if tag.primary and tag.globe in (None, "earth"))
        position = next(primary, Position())
        return point(position.lat, position.lon, required=source.located_only) | {
            "id": cell_text(page.page_id or announced.id),
            "text": page.text,
            "title": page.title,
        }

    return source.documents(parse, ["title"])
