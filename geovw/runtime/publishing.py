"""Writing what a user is given: whole, on disk, as private as the file that it replaces, and without litter."""

import fcntl
import os
import shutil
import socket
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from geovw.errors import GeovwError
from geovw.runtime import files

# Not every network file system shows a lock to other machines, so a scratch folder's name says where it was made.
_THIS_MACHINE = files.digest(socket.gethostname())[:4]
_HELD_FILE = ".held"


@contextmanager
def published(target: Path) -> Iterator[Path]:
    """`atomic_write` for a user's file or folder. It is on disk when the block ends.

    An existing target keeps its mode and group, and a symbolic link stays a link to the new contents.
    """
    real = Path(os.path.realpath(target))
    with naming_failures(target), scratch_folder(real) as scratch:
        draft = scratch / real.name
        yield draft
        if real.exists() and real.is_dir() == draft.is_dir():
            with suppress(OSError):  # Only a member of the group may, and not every file system has modes.
                os.chown(draft, -1, real.stat().st_gid)
            with suppress(OSError):
                shutil.copymode(real, draft)
        for path in [*draft.rglob("*"), draft]:
            files.sync(path)
        files.move_over(draft, real)
        files.sync(real.parent)


@contextmanager
def output_stream(target: Path | None) -> Iterator[BinaryIO]:
    """A stream to a `published` file, or to standard output if there is no target."""
    if target is None:
        with naming_failures("standard output"):
            yield sys.stdout.buffer
            sys.stdout.flush()
    elif target.is_fifo() or target.is_char_device():
        # These can only be written in place: a rename would put a plain file where the pipe or device was.
        with naming_failures(target), target.open("wb") as stream:
            yield stream
    else:
        with published(target) as draft, draft.open("wb") as stream:
            yield stream


@contextmanager
def naming_failures(target: Path | str) -> Iterator[None]:
    """Put the system's refusal of a write down to the target. One that names another file is about that file."""
    try:
        yield
    except OSError as error:
        is_about_another = error.filename and files.DRAFT_PREFIX not in f"{error.filename} {error.filename2}"
        if not error.errno or is_about_another or isinstance(error, BrokenPipeError):
            raise
        raise GeovwError(f"{target}: cannot be written: {os.strerror(error.errno)}.") from error


@contextmanager
def scratch_folder(target: Path) -> Iterator[Path]:
    """A private, hidden folder beside `target`. If its maker is killed, the next one to work there removes it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target)
    folder = files.draft_of(target, tag=_THIS_MACHINE + ".")
    folder.mkdir(mode=stat.S_IRWXU)
    try:
        with files.file_lock(folder):
            (folder / _HELD_FILE).touch()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(target: Path) -> None:
    """Delete the drafts that nobody holds: this machine's, and any machine's of this very target."""
    for draft in target.parent.glob(f"{files.DRAFT_PREFIX}*"):
        tag, _, name = draft.name.removeprefix(files.DRAFT_PREFIX).partition("-")
        if not (tag.startswith(_THIS_MACHINE + ".") or name == target.name):
            continue
        # Any refusal leaves the draft alone: it is in use, is another user's, or lies where there are no locks.
        with suppress(OSError):
            # Between making its folder and locking it, a writer has put nothing there.
            if draft.is_dir() and not any(draft.iterdir()):
                continue
            descriptor = os.open(draft, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                files.remove(draft)
            finally:
                os.close(descriptor)
