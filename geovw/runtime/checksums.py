"""Telling that a model's files hold what was written, since compiled code trusts every index in them."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash

from geovw.errors import GeovwError
from geovw.runtime.files import cache_folder, digest

ID_DIGITS = 16
# File times can be this coarse, so a file that changed more recently could change again and show the same time.
_SETTLED_AFTER_S = 2


def content_id(settings: dict[str, Any], paths: Iterable[Path]) -> str:
    """A model's id: a digest of its settings and then of its files."""
    content = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: content)
    return content.hexdigest()[:ID_DIGITS]


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def manifest_checksum(manifest: dict[str, Any]) -> str:
    """A digest of all of a manifest but this checksum itself, as it reads back from JSON."""
    return digest(json.loads(json.dumps(manifest | {"checksum": None})))


def verify(manifest: dict[str, Any], arrays: Path) -> None:
    """Refuse a model whose files have changed. They are read once for each copy, and again after any write to one."""
    paths = [arrays / name for name in manifest["file_bytes"]]
    stats = [path.stat() for path in paths]
    state = digest([manifest, [(stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]])
    record = cache_folder() / "verified" / digest(str(arrays.resolve()))
    with suppress(OSError):
        if record.read_bytes() == state.encode():
            return
    is_settled = all(time.time() - stat.st_ctime > _SETTLED_AFTER_S for stat in stats)
    _check_contents(manifest, arrays, paths)
    if is_settled:
        with suppress(OSError):  # Without the record, the next opening is only slower.
            record.parent.mkdir(exist_ok=True)
            record.write_text(state)


def damaged(path: Path) -> GeovwError:
    return GeovwError(f"{path}: it is damaged: its contents are not those that were saved. Copy or train it again.")


def _check_contents(manifest: dict[str, Any], arrays: Path, paths: list[Path]) -> None:
    if "file_checksums" in manifest:
        for path in paths:
            if file_checksum(path) != manifest["file_checksums"][path.name]:
                raise damaged(path)
    # Format 1 has only its id to go by, which cannot say which file it was.
    elif content_id(manifest["settings"], paths) != manifest["id"]:
        raise damaged(arrays.parent)
