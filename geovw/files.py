"""Writing files so that nobody ever sees half of one, and the per-user cache."""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from geovw.errors import GeovwError


@contextmanager
def whole(target: Path, *, replace: bool = True) -> Iterator[Path]:
    """Yield a hidden sibling path to make a file or folder at; it takes `target`'s place only if the block succeeds.

    The draft keeps the target's suffixes, so that writers which go by the name still work. With `replace` off,
    a target that another process finished meanwhile stays.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{uuid.uuid4().hex[:8]}-{target.name}")
    try:
        yield draft
        if not replace and target.exists():
            return
        if draft.is_dir() and target.is_dir():
            # A folder cannot be renamed over a full one. Unlinked files stay readable to whoever has them mapped.
            old = target.rename(draft.with_name(f"{draft.name}.old"))
            draft.rename(target)
            shutil.rmtree(old)
        else:
            draft.replace(target)
    except OSError as error:
        if error.errno is None or (error.filename and draft.name not in str(error.filename)):
            raise
        raise GeovwError(f"{target}: cannot be written: {os.strerror(error.errno)}.") from error
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """Delete a file or folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def link_or_copy(source: Path | str, target: Path | str) -> None:
    try:
        os.link(source, target)
    except OSError:  # Some file systems have no hard links.
        shutil.copyfile(source, target)


def write_json(target: Path, value: Any) -> None:
    with whole(target) as draft:
        draft.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def digest(value: Any) -> str:
    """A short stable name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@cache
def cache_folder() -> Path:
    """Where compiled code and the compiled gazetteer are kept: the first of these places that is ours to write."""
    chosen = os.environ.get("GEOVW_CACHE")
    shared_tmp = Path(tempfile.gettempdir(), f"geovw-{os.getuid()}")
    for folder in [Path(chosen)] if chosen else [platformdirs.user_cache_path("geovw"), shared_tmp]:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        # Machine code is loaded from here, so a folder that someone else planted in /tmp will not do.
        if os.access(folder, os.W_OK) and (folder != shared_tmp or folder.lstat().st_uid == os.getuid()):
            return folder
    raise GeovwError("No writable cache folder was found. Set GEOVW_CACHE to one.")
