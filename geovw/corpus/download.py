"""Corpora given as a URL or as `wikipedia:NAME`. The Snakefile imports this, so libraries are imported on use."""

import logging
import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

from geovw import __version__
from geovw.errors import GeovwError
from geovw.runtime.files import cache_folder, digest

WIKIPEDIA_PREFIX = "wikipedia:"
DUMPS_URL = "https://dumps.wikimedia.org"
DUMPS_URL_VARIABLE = "GEOVW_WIKIMEDIA_DUMPS"
TIMEOUT_S = 60
CHUNK_BYTES = 2**16
# Wikimedia turns away clients that do not name themselves. A checksum is of the file as stored, so ask for just that.
HEADERS = {"User-Agent": f"geovw/{__version__} (corpus download)", "Accept-Encoding": "identity"}


def is_remote(source: str) -> bool:
    """
    >>> is_remote("wikipedia:simplewiki"), is_remote("https://example.org/posts.csv"), is_remote("posts.csv")
    (True, True, False)
    """
    return source.lower().startswith(("http://", "https://", WIKIPEDIA_PREFIX))


def download(source: str, out: Path) -> None:
    """Fill the empty folder `out` with links to the source's files, fetching those that the cache lacks."""
    import requests

    try:
        if source.lower().startswith(WIKIPEDIA_PREFIX):
            files = [_fetch(url, None) for url in _latest_dump_urls(source[len(WIKIPEDIA_PREFIX) :])]
        else:
            files = [_fetch(*_url_and_sha256(source))]
    except requests.HTTPError as error:
        raise GeovwError(f"{source}: cannot be downloaded: {error}.") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise GeovwError(f"{source}: the download was cut short. Try again.") from error
    except (requests.RequestException, ValueError) as error:
        raise GeovwError(f"{source}: cannot be downloaded. Check the address and the network ({error}).") from error
    except OSError as error:
        raise GeovwError(
            f"{source}: cannot be saved in {cache_folder()}: {error.strerror}. GEOVW_CACHE chooses another folder."
        ) from error
    for file in files:
        (out / file.name).symlink_to(file)


def _url_and_sha256(source: str) -> tuple[str, str | None]:
    url, fragment = urldefrag(source)
    if fragment and not re.fullmatch(r"sha256=[0-9a-fA-F]{64}", fragment):
        raise GeovwError(f"{source}: what follows # must be sha256= and 64 hexadecimal digits.")
    return url, fragment.removeprefix("sha256=").lower() or None


def _fetch(url: str, sha256: str | None) -> Path:
    """The cached copy of `url`. It keeps its name, which can tell its format and split."""
    import pooch
    from tqdm import tqdm

    name = re.sub(r"[^\w.-]", "_", unquote(urlsplit(url).path.rpartition("/")[2]))[-150:].lstrip(".") or "corpus"

    def transfer(url: str, draft: str, _: object) -> None:
        interval_s = 0.2 if sys.stderr.isatty() else 30  # A log needs few lines.
        # `tqdm` has no truth value until it has a total, and pooch asks for one before it sets the other.
        with tqdm(desc=name, total=1, unit="B", unit_scale=True, mininterval=interval_s, delay=1) as progress:
            pooch.HTTPDownloader(progress, CHUNK_BYTES, headers=HEADERS, timeout=TIMEOUT_S)(url, draft, None)

    pooch.get_logger().setLevel(logging.WARNING)  # Its advice is for programmers.
    folder = cache_folder() / "downloads" / digest(url)
    try:
        return Path(pooch.retrieve(url, sha256 and f"sha256:{sha256}", name, folder, downloader=transfer))
    except ValueError as error:
        if "SHA256" not in str(error):
            raise
        raise GeovwError(f"{url}: the file's SHA-256 is not {sha256}, so it was discarded.") from error


def _latest_dump_urls(wiki: str) -> list[str]:
    """Every shard of the newest CirrusSearch dump of `wiki` that is marked as finished."""
    if not re.fullmatch(r"[a-z0-9_]+wik[a-z]+", wiki):
        raise GeovwError(f"wikipedia:{wiki}: name a wiki as its dumps do, such as wikipedia:simplewiki or dewiki.")
    root = (os.environ.get(DUMPS_URL_VARIABLE) or DUMPS_URL).rstrip("/") + "/other/cirrus_search_index/"
    for date in sorted((name for name in _listing(root) if re.fullmatch(r"\d{8}", name)), reverse=True):
        folder = f"{root}{date}/index_name={wiki}_content/"
        names = _listing(folder)
        shards = sorted(name for name in names if name.endswith(".json.bz2"))
        if shards and "_SUCCESS" in names:
            return [folder + shard for shard in shards]
    raise GeovwError(
        f"wikipedia:{wiki}: no finished dump is listed under {root}. Check the wiki's name, "
        f"and {DUMPS_URL_VARIABLE} if you use a mirror."
    )


def _listing(url: str) -> set[str]:
    """The names that a web server's page for a folder links to; none if there is no such folder."""
    import requests

    response = requests.get(url, headers=HEADERS, timeout=TIMEOUT_S)
    if response.status_code == requests.codes.not_found:
        return set()
    response.raise_for_status()
    return {unquote(link).rstrip("/").rpartition("/")[2] for link in re.findall(r'href="([^"]+)"', response.text)}
