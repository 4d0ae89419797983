"""CoPhIR: an XML file for each Flickr photo, alone, in a folder or in a tar archive."""

import os
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from geovw.corpus.formats.flickr import tag_text
from geovw.corpus.formats.signatures import is_tar
from geovw.corpus.formats.source import BadRecord, Batches, Record, Source, entities_refused, epoch_ms, point
from geovw.corpus.limits import MAX_RECORD_BYTES, record_too_long
from geovw.corpus.streams import BUFFER_BYTES, open_binary
from geovw.errors import GeovwError

ABSENT = Element("absent")
# The paper's 80/10/10 split, by the last digit but one of the owner's number.
HELD_OUT_TENS = {8: "dev", 9: "test"}


def read(source: Source) -> Batches:
    photos = enumerate(_files(source.path), 1)
    return source.documents(lambda file: _document(_root(*file), source.located_only), ["title", "description"], photos)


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
            raise record_too_long(where)
        return fromstring(content)
    except tarfile.TarError as error:
        raise _broken_archive(where) from error
    except DefusedXmlException as error:
        raise entities_refused(where) from error
    except (ParseError, LookupError, ValueError):  # The last two come of an encoding that the parser lacks.
        raise BadRecord("not well-formed XML") from None


def _document(root: Element, located_only: bool) -> Record:
    photo = next(root.iter("photo"), ABSENT)
    owner = next(photo.iter("owner"), ABSENT).get("nsid", "")
    owner_number = owner.partition("@")[0]
    if not owner_number.isdecimal():
        raise BadRecord("no photo with an owner")
    location = next(photo.iter("location"), ABSENT)
    tags = (tag.get("raw") or tag.text or "" for tag in photo.iter("tag") if tag.get("machine_tag") != "1")
    return point(location.get("latitude"), location.get("longitude"), required=located_only) | {
        "id": photo.get("id") or root.findtext(".//MediaUri"),
        "text": tag_text(tags).lower(),
        "user": owner,
        "split": HELD_OUT_TENS.get(int(owner_number[-2:]) // 10, "train"),
        "date": epoch_ms(photo.get("dateuploaded", ""), ms_per_unit=1000),
        "title": photo.findtext("title"),
        "description": photo.findtext("description"),
    }
