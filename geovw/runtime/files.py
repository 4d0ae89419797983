"""Writing files so that nobody ever sees half of one, and the per-user cache."""

import errno
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from geovw.errors import GeovwError

DRAFT_PREFIX = ".draft-"
_FULL_BELOW_BYTES = 64 * 1024
_DIGEST_DIGITS = 12


@contextmanager
def atomic_write(target: Path, *, replace: bool = True) -> Iterator[Path]:
    """Yield a hidden sibling path to make a file or folder at; it takes `target`'s place only if the block succeeds.

    The draft keeps the target's suffixes, so that writers which go by the name still work. With `replace` off,
    a target that another process finished meanwhile stays.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(target)
    try:
        yield draft
        if not replace:
            _move_unless_there(draft, target)
        else:
            move_over(draft, target)
    except (OSError, GeovwError) as error:
        if (number := _write_errno(error, draft)) is None:
            raise
        raise GeovwError(f"{target}: cannot be written: {os.strerror(number)}.") from error
    finally:
        remove(draft)


def _write_errno(error: Exception, draft: Path) -> int | None:
    """Why the system refused to write the draft, or None if the error is about something else."""
    if isinstance(error, OSError) and error.errno:
        return error.errno if not error.filename or draft.name in f"{error.filename} {error.filename2}" else None
    # VW, NumPy and shutil do not say so when a full disk stops them.
    return errno.ENOSPC if is_full(draft.parent) else None


def draft_of(target: Path, tag: str = "") -> Path:
    return target.with_name(f"{DRAFT_PREFIX}{tag}{uuid.uuid4().hex[:8]}-{target.name}")


def move_over(draft: Path, target: Path) -> None:
    if draft.is_dir() and target.is_dir():
        # A folder cannot be renamed over a full one. Unlinked files stay readable to whoever has them mapped.
        old = target.rename(draft_of(target))
        draft.rename(target)
        shutil.rmtree(old)
    else:
        draft.replace(target)


def sync(path: Path) -> None:
    """Wait until a file's contents, or a folder's names, would survive a power cut."""
    with suppress(PermissionError):  # A drop box may be written to and not read.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Not every file system can.
                raise
        finally:
            os.close(descriptor)


def _move_unless_there(draft: Path, target: Path) -> None:
    try:
        if not target.exists():
            draft.rename(target)
    except OSError:
        if not target.exists():
            raise


def is_full(folder: Path) -> bool:
    usage = shutil.disk_usage(folder)
    # Some network file systems give zero for every figure.
    return usage.free < min(_FULL_BELOW_BYTES, usage.total)


@contextmanager
def file_lock(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold this folder or lock file against other processes, or refuse rather than `wait`. It dies with its holder."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GeovwError(f"{path.parent}: another run is working here. Wait for it to end.") from None
        except OSError:
            pass  # Some network file systems have no locks, and work should not stop for that.
        yield
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    """Delete a file or folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def discard(folder: Path) -> None:
    """Delete a folder so that a kill leaves all of it or none of it under its name."""
    with suppress(FileNotFoundError):
        remove(folder.rename(draft_of(folder)))


def remove_drafts(folder: Path, target_name: str = "*") -> None:
    """Delete what killed writers left behind. The caller must know that no writer is at work."""
    for path in folder.glob(f"{DRAFT_PREFIX}*-{target_name}"):
        remove(path)


def file_sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in sorted(folder.iterdir()) if path.is_file()}


def size_mismatch(folder: Path, sizes: dict[str, int]) -> str | None:
    """Words on the first file that lacks the size which `file_sizes` once gave it."""
    for name, expected in sizes.items():
        path = folder / name
        if not path.exists():
            return f"{path}: the file is missing."
        if (found := path.stat().st_size) != expected:
            return f"{path}: the file has {found:,} bytes where {expected:,} were written."
    return None


def link_or_copy(source: Path | str, target: Path | str) -> None:
    try:
        os.link(source, target)
    except OSError:  # Some file systems have no hard links.
        shutil.copyfile(source, target)


def write_json(target: Path, value: Any) -> None:
    with atomic_write(target) as draft:
        draft.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def digest(value: Any) -> str:
    """A short stable name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGEST_DIGITS]


def is_writable(folder: Path) -> bool:
    """Whether this user can write to a cache folder, which is made if it is missing."""
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


@cache
def cache_folder() -> Path:
    """Where compiled code and the compiled gazetteer are kept: the first of these places that is ours to write."""
    chosen = os.environ.get("GEOVW_CACHE")
    shared_tmp = Path(tempfile.gettempdir(), f"geovw-{os.getuid()}")
    for folder in [Path(chosen)] if chosen else [platformdirs.user_cache_path("geovw"), shared_tmp]:
        # Machine code is loaded from here, so a folder that someone else planted in /tmp will not do.
        if is_writable(folder) and (folder != shared_tmp or folder.lstat().st_uid == os.getuid()):
            return folder
    raise GeovwError("No writable cache folder was found. Set GEOVW_CACHE to one.")
