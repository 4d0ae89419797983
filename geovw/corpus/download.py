"""Corpora given as a URL or as `wikipedia:NAME`. The Snakefile imports this, so libraries are imported on use."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urldefrag, urlsplit

from geovw.errors import GeovwError
from geovw.runtime.files import cache_folder, digest, read_json, write_json

if TYPE_CHECKING:
    from geovw.corpus.transfer import Transfers

WIKIPEDIA_PREFIX = "wikipedia:"
DUMPS_URL = "https://dumps.wikimedia.org"
DUMPS_URL_VARIABLE = "GEOVW_WIKIMEDIA_DUMPS"
_LATEST = "latest"
_DATE = r"\d{8}"
_LONGEST_NAME = 150


class Dump(NamedTuple):
    """A wiki's CirrusSearch dump of one day."""

    wiki: str
    date: str
    urls: list[str]

    @property
    def source(self) -> str:
        return f"{WIKIPEDIA_PREFIX}{self.wiki}@{self.date}"

    def missing_urls(self) -> list[str]:
        return [url for url in self.urls if not _cached_path(url).exists()]


def is_remote(source: str) -> bool:
    """
    >>> is_remote("wikipedia:simplewiki"), is_remote("https://example.org/posts.csv"), is_remote("posts.csv")
    (True, True, False)
    """
    return source.lower().startswith(("http://", "https://", WIKIPEDIA_PREFIX))


def fetch(source: str, *, quiet: bool = False) -> str:
    """Bring a source into the cache, showing progress. Returns its name, with the date if it is a wiki's dump."""
    return _fetched(source, quiet=quiet)[0]


def download(source: str, out: Path) -> str:
    """`fetch`, and fill the empty folder `out` with links to the source's files."""
    name, paths = _fetched(source, quiet=False)
    for path in paths:
        (out / path.name).symlink_to(path)
    return name


def dumps_among(file_names: Iterable[str]) -> list[str]:
    """The dumps that downloaded files belong to, named so that they can be asked for again.

    >>> dumps_among(["dewiki_content-20260111-00000.json.bz2", "dewiki_content-20260111-00001.json.bz2", "posts.csv"])
    ['wikipedia:dewiki@20260111']
    """
    shards = (re.fullmatch(rf"(\w+)_content-({_DATE})-\d+\.json\.bz2", name) for name in file_names)
    return sorted({Dump(shard[1], shard[2], []).source for shard in shards if shard})


def _fetched(source: str, *, quiet: bool) -> tuple[str, list[Path]]:
    from geovw.corpus.transfer import Transfers

    transfers = Transfers(source, quiet=quiet)
    try:
        if source.lower().startswith(WIKIPEDIA_PREFIX):
            dump = _fetch_dump(transfers)
            return dump.source, [_cached_path(url) for url in dump.urls]
        url, sha256 = _url_and_sha256(source)
        transfers.fetch(url, _cached_path(url), sha256=sha256)
        return source, [_cached_path(url)]
    except ValueError as error:
        raise GeovwError(f"{source}: cannot be downloaded. Check the address ({error}).") from error
    except OSError as error:
        raise GeovwError(
            f"{source}: cannot be saved in {cache_folder()}: {error.strerror}. GEOVW_CACHE chooses another folder."
        ) from error


def _url_and_sha256(source: str) -> tuple[str, str | None]:
    url, fragment = urldefrag(source)
    if fragment and not re.fullmatch(r"sha256=[0-9a-fA-F]{64}", fragment):
        raise GeovwError(f"{source}: what follows # must be sha256= and 64 hexadecimal digits.")
    return url, fragment.removeprefix("sha256=").lower() or None


def _cached_path(url: str) -> Path:
    """The copy keeps its name, which can tell its format and split."""
    name = re.sub(r"[^\w.-]", "_", unquote(urlsplit(url).path.rpartition("/")[2]))
    return cache_folder().absolute() / "downloads" / digest(url) / (name[-_LONGEST_NAME:].lstrip(".") or "corpus")


def _fetch_dump(transfers: "Transfers") -> Dump:
    """The dump that was asked for. With no date, that is the newest whole one in the cache, if there is one."""
    wiki, date = _wiki_and_date(transfers.source)
    records = cache_folder() / "downloads" / "dumps"
    known = [Dump(**read_json(path)) for path in sorted(records.glob(f"{wiki}@*.json"), reverse=True)]
    for dump in known:
        if date in (None, dump.date) and not dump.missing_urls():
            if date is None:
                transfers.say(f"using the cached dump of {dump.date}. Add @{_LATEST} to look for a newer one.")
            return dump
    dump = _listed_dump(transfers, wiki, date, begun_dates={dump.date for dump in known})
    write_json(records / f"{wiki}@{dump.date}.json", dump._asdict())
    transfers.say(f"using the dump of {dump.date}.")
    if len(missing := dump.missing_urls()) > 1:
        transfers.announce([(url, _cached_path(url)) for url in missing])
    for url in missing:
        transfers.fetch(url, _cached_path(url), never_changes=True)
    return dump


def _wiki_and_date(source: str) -> tuple[str, str | None]:
    wiki, at, date = source[len(WIKIPEDIA_PREFIX) :].partition("@")
    if not re.fullmatch(r"[a-z0-9_]+wik[a-z]+", wiki):
        raise GeovwError(f"{source}: name a wiki as its dumps do, such as wikipedia:simplewiki or dewiki.")
    date = date.replace("-", "")
    if at and not re.fullmatch(f"{_DATE}|{_LATEST}", date):
        raise GeovwError(f"{source}: what follows @ must be a dump's date, such as 20260111, or {_LATEST}.")
    return wiki, date or None


def _listed_dump(transfers: "Transfers", wiki: str, date: str | None, begun_dates: set[str]) -> Dump:
    """The dump of that date, or else the newest, among those that the site marks as finished."""
    root = (os.environ.get(DUMPS_URL_VARIABLE) or DUMPS_URL).rstrip("/") + "/other/cirrus_search_index/"
    listed = sorted((name for name in _links(transfers.page(root)) if re.fullmatch(_DATE, name)), reverse=True)
    if date is None:
        # A download that was cut short is finished, even though a newer dump has appeared since.
        candidates = sorted(listed, key=lambda day: day not in begun_dates)
    else:
        candidates = [day for day in listed if date in (day, _LATEST)]
    for day in candidates:
        folder = f"{root}{day}/index_name={wiki}_content/"
        names = _links(transfers.page(folder))
        shards = sorted(name for name in names if name.endswith(".json.bz2"))
        if shards and "_SUCCESS" in names:
            return Dump(wiki, day, [folder + shard for shard in shards])
    raise GeovwError(
        f"{transfers.source}: no finished dump of that name is listed under {root} (its dates: "
        f"{', '.join(listed) or 'none'}). Check the name, and {DUMPS_URL_VARIABLE} if you use a mirror."
    )


def _links(page: str) -> set[str]:
    """The names that a web server's page for a folder links to."""
    return {unquote(link).rstrip("/").rpartition("/")[2] for link in re.findall(r'href="([^"]+)"', page)}
