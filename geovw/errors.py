"""The one exception for mistakes that a user can mend."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

PREFIX = "geovw: error: "


class GeovwError(Exception):
    """Bad input or settings. The message names the file, the place and the cause, and is shown without a traceback."""


def did_you_mean(typed: str, valid: Iterable[str]) -> str:
    """A sentence that points from a mistyped name to the nearest valid one.

    >>> did_you_mean("beem", ["beam", "depth"])
    "Did you mean 'beam'?"
    """
    names = sorted(valid)
    nearest = get_close_matches(typed.lower(), names, n=1, cutoff=0.4)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."


@contextmanager
def reported_briefly() -> Iterator[None]:
    """The boundary of a command: a user's mistake, or the system's refusal, ends it with one message and status 1."""
    try:
        yield
    except GeovwError as error:
        sys.exit(f"{PREFIX}{error}")
    except OSError as error:
        if error.errno is None or isinstance(error, BrokenPipeError):
            raise
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"{PREFIX}{place}{error.strerror}.")
