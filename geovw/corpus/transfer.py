"""Fetching files over HTTP into the cache: retried, resumed, and checked for room beforehand."""

import hashlib
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from geovw import __version__
from geovw.errors import GeovwError
from geovw.runtime import files

Result = TypeVar("Result")

CONTACT_VARIABLE = "GEOVW_CONTACT"
PAUSES_S: tuple[float, ...] = (1, 2, 4, 8, 16)
"""Before each new try. The count starts again whenever a try has got further than those before it."""
LONGEST_RETRY_AFTER_S = 600
_TIMEOUT_S = 60
_CHUNK_BYTES = 64 * 1024
_REFUSAL_CHARACTERS = 400
_REDRAW_S, _REDRAW_IN_A_LOG_S = 0.2, 30
_PASSING_STATUSES = {
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.INTERNAL_SERVER_ERROR,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
}
_CUT_SHORT = requests.exceptions.ChunkedEncodingError
_PASSING_ERRORS = (requests.ConnectionError, requests.Timeout, _CUT_SHORT)
_PART_FILES = ".part-*"


class _Refusal(requests.HTTPError):
    response: requests.Response


class Transfers:
    """The requests for one source. Its failures are `GeovwError`s that name that source."""

    def __init__(self, source: str, *, quiet: bool) -> None:
        self.source, self.quiet = source, quiet
        self._furthest_bytes = 0
        self._run = uuid.uuid4().hex

    def say(self, news: str) -> None:
        if not self.quiet:
            tqdm.write(f"{self.source}: {news}", file=sys.stderr)

    def page(self, url: str) -> str:
        """The text at `url`, or none if there is no such page."""
        return self._retried(lambda: self._request("GET", url, allowed=HTTPStatus.NOT_FOUND, stream=False)).text

    def announce(self, wanted: Sequence[tuple[str, Path]]) -> None:
        """Say how large several files are together, and refuse at once if they will not fit."""
        sizes = [self._retried(partial(self._size, url)) for url, _ in wanted]
        if all(sizes):
            self.say(f"{len(wanted)} files to download, {_in_words(sum(sizes))} in all.")
            arrived = sum(part.stat().st_size for _, target in wanted for part in target.parent.glob(_PART_FILES))
            self._check_room(sum(sizes) - arrived)

    def fetch(self, url: str, target: Path, *, sha256: str | None = None, never_changes: bool = False) -> None:
        """See that `target`, which has a folder to itself, is a whole copy of `url`."""
        if target.exists() and _has_digest(target, sha256):
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with files.file_lock(target.parent):
            if target.exists() and _has_digest(target, sha256):  # Another run fetched it while this one waited.
                return
            self._furthest_bytes = 0
            part = self._retried(lambda: self._receive(url, target, never_changes=never_changes or bool(sha256)))
            if not _has_digest(part, sha256):
                part.unlink()
                raise GeovwError(f"{url}: the file's SHA-256 is not {sha256}, so it was discarded.")
            files.sync(part)
            part.replace(target)

    def _receive(self, url: str, target: Path, *, never_changes: bool) -> Path:
        """Complete the part beside `target`. It is named after the version of the file, so that two never mix."""
        begun = next(target.parent.glob(_PART_FILES), None)
        start = begun.stat().st_size if begun else 0
        with self._request("GET", url, allowed=HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, start=start) as response:
            first, total = _extent(response)
            version = response.headers.get("ETag") or response.headers.get("Last-Modified")
            # Where nothing tells versions apart, only what this very run began is trusted.
            part = target.with_name(f".part-{files.digest([total, never_changes or version or self._run])}")
            is_whole = response.ok and first == 0
            if not is_whole and not begun:
                raise GeovwError(f"{self.source}: the server sent a piece of the file where all of it was asked for.")
            if begun and (is_whole or not response.ok or (part, first) != (begun, start)):
                begun.unlink()
            if is_whole or part.exists():
                self._check_room((total or 0) - first)
                self._append(response, part, target.name)
                if total and part.stat().st_size < total:
                    raise _CUT_SHORT
                return part
        return self._receive(url, target, never_changes=never_changes)

    def _append(self, response: requests.Response, part: Path, name: str) -> None:
        first, total = _extent(response)
        redraw_s = _REDRAW_S if sys.stderr.isatty() else _REDRAW_IN_A_LOG_S
        bar = tqdm(
            desc=name, initial=first, total=total, unit="B", unit_scale=True, mininterval=redraw_s, disable=self.quiet
        )
        with bar, part.open("ab") as file:
            for chunk in response.iter_content(_CHUNK_BYTES):
                bar.update(file.write(chunk))
                self._furthest_bytes = max(self._furthest_bytes, file.tell())

    def _size(self, url: str) -> int:
        """0 if the server will not say. Should it refuse the file too, its reason comes with that refusal."""
        try:
            return _extent(self._request("HEAD", url))[1] or 0
        except _Refusal as error:
            if error.response.status_code in _PASSING_STATUSES:
                raise
            return 0

    def _check_room(self, needed_bytes: int) -> None:
        usage = shutil.disk_usage(files.cache_folder())
        # Some network file systems give zero for every figure.
        if usage.total and usage.free < needed_bytes:
            raise GeovwError(
                f"{self.source}: the download needs {_in_words(needed_bytes)}, but {files.cache_folder()} has "
                f"{_in_words(usage.free)} free. Make room, or choose another folder with GEOVW_CACHE."
            )

    def _request(
        self, method: str, url: str, *, allowed: int | None = None, start: int = 0, stream: bool = True
    ) -> requests.Response:
        # Wikimedia turns away clients that do not name themselves. Checksums and ranges are of the file as stored.
        contact = os.environ.get(CONTACT_VARIABLE, "").strip() or "corpus download"
        headers = {"User-Agent": f"geovw/{__version__} ({contact})".encode(), "Accept-Encoding": b"identity"}
        if start:
            headers["Range"] = f"bytes={start}-".encode()
        response = requests.request(method, url, headers=headers, timeout=_TIMEOUT_S, stream=stream)
        if not response.ok and response.status_code != allowed:
            raise _Refusal(f"{response.status_code} {response.reason} for {url}", response=response)
        return response

    def _retried(self, action: Callable[[], Result]) -> Result:
        pauses = iter(PAUSES_S)
        while True:
            furthest_bytes = self._furthest_bytes
            try:
                return action()
            # An address that cannot be parsed is a ValueError.
            except (requests.RequestException, ValueError) as error:
                if self._furthest_bytes > furthest_bytes:
                    pauses = iter(PAUSES_S)
                pause_s, asked_s = next(pauses, None), _retry_after_s(error)
                if pause_s is None or not _may_pass(error) or asked_s > LONGEST_RETRY_AFTER_S:
                    raise GeovwError(f"{self.source}: {_explanation(error)}") from error
                cause = error if isinstance(error, _Refusal) else "the connection failed"
                self.say(f"{cause}. Trying again in {max(pause_s, asked_s):.0f} s.")
                time.sleep(max(pause_s, asked_s))


def _extent(response: requests.Response) -> tuple[int, int | None]:
    """Where in the file the response starts, and the size of the whole file if that is known."""
    if piece := re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", "")):
        return int(piece[1]), int(piece[2])
    if response.status_code == HTTPStatus.PARTIAL_CONTENT:
        return -1, None
    length = response.headers.get("Content-Length", "")
    is_as_stored = response.headers.get("Content-Encoding", "identity") == "identity"
    return 0, int(length) if length.isdecimal() and is_as_stored else None


def _has_digest(path: Path, sha256: str | None) -> bool:
    if sha256 is None:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256


def _may_pass(error: Exception) -> bool:
    if isinstance(error, _Refusal):
        return error.response.status_code in _PASSING_STATUSES
    return isinstance(error, _PASSING_ERRORS) and not isinstance(error, requests.exceptions.SSLError)


def _retry_after_s(error: Exception) -> float:
    if not isinstance(error, _Refusal):
        return 0
    try:
        return Retry().parse_retry_after(error.response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _explanation(error: Exception) -> str:
    if isinstance(error, _CUT_SHORT):
        return "the download was cut short again and again. The same command goes on where it stopped."
    if not isinstance(error, _Refusal):
        return f"cannot be downloaded. Check the address and the network ({error})."
    words = [f"cannot be downloaded: {error}."]
    if reason := _words_of(error.response):
        words.append(f'The server says: "{reason}"')
    if asked_s := _retry_after_s(error):
        words.append(f"It asks for a pause of {asked_s:,.0f} s.")
    is_turned_away = error.response.status_code in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
    if is_turned_away and not os.environ.get(CONTACT_VARIABLE):
        words.append(f"If it wants to know who is asking, put your e-mail address in {CONTACT_VARIABLE}.")
    return " ".join(words)


def _words_of(response: requests.Response) -> str:
    """The start of an error page, without its markup or anything that would steer a terminal."""
    try:
        page = next(response.iter_content(_CHUNK_BYTES), b"").decode(errors="replace")
    except requests.RequestException:
        return ""
    text = re.sub(r"(?is)<(head|style|script)\b.*?</\1>|<[^<>]*>", " ", page)
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_REFUSAL_CHARACTERS]


def _in_words(n_bytes: int) -> str:
    """
    >>> _in_words(537_000_000), _in_words(39_100_000_000)
    ('537MB', '39.1GB')
    """
    return tqdm.format_sizeof(n_bytes, "B")
