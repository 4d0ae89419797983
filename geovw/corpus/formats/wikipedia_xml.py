"""Wikipedia's XML dumps, with points from the wiki's `geo_tags` table or else from each article's templates."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import pyarrow as pa
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from geovw.corpus.documents import Tally
from geovw.corpus.formats.geo_tags import GeoTags
from geovw.corpus.formats.records import Junk, Record, Skip, Source, entities_refused, point
from geovw.corpus.formats.wiki_coordinates import page_point
from geovw.corpus.formats.wikitext import plain_text
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import Metered, batches, open_binary
from geovw.errors import GeovwError


def read(path: Path, settings: CorpusSettings, tally: Tally, *, located_only: bool = False) -> Iterator[pa.Table]:
    geo_tags = GeoTags(Path(settings.geo_tags)) if settings.geo_tags else None

    def parse(page: Element) -> Record:
        xmlns = page.tag.removesuffix("page")  # It changes with the version of the export format.
        page_id, namespace = page.findtext(f"{xmlns}id", ""), page.findtext(f"{xmlns}ns")
        if namespace is None or not page_id.isdecimal() or len(page_id) > 18:
            raise Junk("a page without a namespace or id")
        revisions = page.findall(f"{xmlns}revision")
        if namespace != "0" or not revisions or page.find(f"{xmlns}redirect") is not None:
            raise Skip("not an article")
        wikitext = revisions[-1].findtext(f"{xmlns}text", "")
        lat, lon = (geo_tags.point(int(page_id)) if geo_tags else page_point(wikitext)) or (None, None)
        record = point(lat, lon, required=located_only)
        text = plain_text(wikitext)
        if located_only and not text:
            raise Skip("an article without prose")
        return record | {"id": page_id, "text": text, "title": page.findtext(f"{xmlns}title")}

    source = Source(path, "a MediaWiki XML dump", tally, unit="page")
    return batches(source.parse(_pages(source), parse), ["title"])


def _pages(source: Source) -> Iterator[tuple[int, Element]]:
    with open_binary(source.path) as stream:
        metered = Metered(source.path, stream.read)
        try:
            events = iterparse(metered, events=("start", "end"))
            _, root = next(events)
            if not root.tag.endswith("mediawiki"):
                raise source.wrong_format(f"its root element is <{root.tag}>")
            page_tag = root.tag.removesuffix("mediawiki") + "page"
            for event, element in events:
                if element.tag == page_tag and event == "end":
                    yield metered.record_ended(), element
                    root.clear()
        except DefusedXmlException as error:
            raise entities_refused(str(source.path)) from error
        except (ParseError, LookupError, ValueError) as error:  # The last two: an encoding that the parser lacks.
            raise GeovwError(
                f"{source.path}: not well-formed XML ({error}). "
                "The file may be truncated, not in the encoding that it declares, or of another `format`."
            ) from error
