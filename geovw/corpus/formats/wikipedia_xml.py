"""Wikipedia's XML dumps, with points from the wiki's `geo_tags` table or else from each article's templates."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from geovw.corpus.formats.geo_tags import GeoTags
from geovw.corpus.formats.source import (
    MAX_INTEGER_DIGITS,
    BadRecord,
    Batches,
    NotADocument,
    Record,
    Source,
    entities_refused,
    point,
)
from geovw.corpus.formats.wiki_coordinates import page_point
from geovw.corpus.formats.wikitext import plain_text
from geovw.corpus.streams import LimitedStream, open_binary
from geovw.errors import GeovwError


def read(source: Source) -> Batches:
    geo_tags = GeoTags(Path(source.settings.geo_tags)) if source.settings.geo_tags else None

    def parse(page: Element) -> Record:
        xmlns = page.tag.removesuffix("page")  # It changes with the version of the export format.
        page_id, namespace = page.findtext(f"{xmlns}id", ""), page.findtext(f"{xmlns}ns")
        if namespace is None or not page_id.isdecimal() or len(page_id) > MAX_INTEGER_DIGITS:
            raise BadRecord("a page without a namespace or id")
        revisions = page.findall(f"{xmlns}revision")
        if namespace != "0" or not revisions or page.find(f"{xmlns}redirect") is not None:
            raise NotADocument("not an article")
        wikitext = revisions[-1].findtext(f"{xmlns}text", "")
        lat, lon = (geo_tags.point(int(page_id)) if geo_tags else page_point(wikitext)) or (None, None)
        record = point(lat, lon, required=source.located_only)
        text = plain_text(wikitext)
        if source.located_only and not text:
            raise NotADocument("an article without prose")
        return record | {"id": page_id, "text": text, "title": page.findtext(f"{xmlns}title")}

    return source.documents(parse, ["title"], _pages(source))


def _pages(source: Source) -> Iterator[tuple[int, Element]]:
    with open_binary(source.path) as stream:
        limited = LimitedStream(source.path, stream.read)
        try:
            events = iterparse(limited, events=("start", "end"))
            _, root = next(events)
            if not root.tag.endswith("mediawiki"):
                raise source.wrong_format(f"its root element is <{root.tag}>")
            page_tag = root.tag.removesuffix("mediawiki") + "page"
            for event, element in events:
                if element.tag == page_tag and event == "end":
                    yield limited.record_ended(), element
                    root.clear()
        except DefusedXmlException as error:
            raise entities_refused(str(source.path)) from error
        except (ParseError, LookupError, ValueError) as error:  # The last two: an encoding that the parser lacks.
            raise GeovwError(
                f"{source.path}: not well-formed XML ({error}). "
                "The file may be truncated, not in the encoding that it declares, or of another `format`."
            ) from error
