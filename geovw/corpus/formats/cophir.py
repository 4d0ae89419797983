"""CoPhIR: an XML file for each Flickr photo, alone, in a folder or in a tar archive."""

import os
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError

import pyarrow as pa
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from geovw.corpus.documents import Tally
from geovw.corpus.formats.flickr import tag_text
from geovw.corpus.formats.records import Junk, Record, Source, entities_refused, epoch_ms, point
from geovw.corpus.formats.special import is_tar
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.streams import BUFFER_BYTES, MAX_RECORD_BYTES, batches, open_binary, oversized
from geovw.errors import GeovwError

ABSENT = Element("absent")


def read(path: Path, settings: CorpusSettings, tally: Tally, *, located_only: bool = False) -> Iterator[pa.Table]:
    def parse(file: tuple[str, IO[bytes]]) -> Record:
        return _document(_root(*file), located_only)

    source = Source(path, "CoPhIR's XML, or a folder or tar archive of it", tally, unit="photo")
    return batches(source.parse(enumerate(_files(path), 1), parse), ["title", "description"])


def _files(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Each photo's name and open file, in a fixed order."""
    if path.is_dir():
        for folder, subfolders, names in os.walk(path):
            subfolders.sort()
            for name in sorted(filter(_is_photo, names)):
                yield from _files(Path(folder, name))
        return
    with open_binary(path) as stream:
        if is_tar(stream.peek()):
            yield from _members(path, stream)
        else:
            yield str(path), stream


def _is_photo(name: str) -> bool:
    return name.endswith(".xml") and not name.rpartition("/")[2].startswith(".")


def _members(path: Path, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # It would remember millions of them.
                if member.isfile() and _is_photo(member.name) and (file := archive.extractfile(member)):
                    yield f"{path}, {member.name}", file
            # `tarfile` takes a missing or broken header for the end. A real end is two blocks of zeros.
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise _broken_archive(str(path))
    except tarfile.TarError as error:
        raise _broken_archive(str(path)) from error
    while stream.read(BUFFER_BYTES):  # The compressed stream's checksum comes last.
        pass


def _broken_archive(where: str) -> GeovwError:
    return GeovwError(f"{where}: the tar archive is truncated or corrupt. Download or copy it again.")


def _root(where: str, file: IO[bytes]) -> Element:
    try:
        content = file.read(MAX_RECORD_BYTES + 1)
        if len(content) > MAX_RECORD_BYTES:
            raise oversized(where)
        return fromstring(content)
    except tarfile.TarError as error:
        raise _broken_archive(where) from error
    except DefusedXmlException as error:
        raise entities_refused(where) from error
    except (ParseError, LookupError, ValueError):  # The last two come of an encoding that the parser lacks.
        raise Junk("not well-formed XML") from None


def _document(root: Element, located_only: bool) -> Record:
    photo = next(root.iter("photo"), ABSENT)
    owner = next(photo.iter("owner"), ABSENT).get("nsid", "")
    owner_number = owner.partition("@")[0]
    if not owner_number.isdecimal():
        raise Junk("no photo with an owner")
    location = next(photo.iter("location"), ABSENT)
    tags = (tag.get("raw") or tag.text or "" for tag in photo.iter("tag") if tag.get("machine_tag") != "1")
    uploaded_s = photo.get("dateuploaded")
    return point(location.get("latitude"), location.get("longitude"), required=located_only) | {
        "id": photo.get("id") or root.findtext(".//MediaUri"),
        "text": tag_text(tags).lower(),
        "user": owner,
        "split": _split(int(owner_number[-2:])),
        "date": epoch_ms(uploaded_s + "000") if uploaded_s else None,
        "title": photo.findtext("title"),
        "description": photo.findtext("description"),
    }


def _split(owner_mod_100: int) -> str:
    """The paper's 80/10/10 split by owner."""
    return "train" if owner_mod_100 < 80 else "dev" if owner_mod_100 < 90 else "test"
