"""What the readers of special formats share: parsing record by record, and accounting for those set aside."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from geovw.corpus.documents import Tally
from geovw.errors import GeovwError

Record = dict[str, Any]
Raw = TypeVar("Raw")

# So many faults before the first sound record mean the wrong format, and there is no use in reading gigabytes more.
MAX_LEADING_FAULTS = 1000


class Skip(Exception):
    """Raised by a parser for a sound record that is no document. Its argument is the reason."""


class Junk(Exception):
    """Raised by a parser for a faulty record. Its argument is the reason."""


@dataclass
class Source:
    """One file being read as one format."""

    path: Path
    description: str
    """What the file should be, to follow "is not"."""
    tally: Tally
    unit: str = "line"

    def parse(self, numbered: Iterable[tuple[int, Raw]], parser: Callable[[Raw], Record | None]) -> Iterator[Record]:
        """Parse each raw record and note its number. A parser returns None for framing, which is not counted."""
        any_sound, faults, first_fault = False, 0, ""
        for number, raw in numbered:
            try:
                record = parser(raw)
            except Skip as skip:
                any_sound = True
                self.tally.add(str(skip), self.where(number), fault=False)
            except Junk as junk:
                self.tally.add(str(junk), self.where(number))
                faults += 1
                first_fault = first_fault or f"{self.unit} {number}: {junk}"
                if faults >= MAX_LEADING_FAULTS and not any_sound:
                    break
            else:
                if record is not None:
                    any_sound = True
                    record["line"] = number
                    yield record
        if faults and not any_sound:
            raise self.wrong_format(first_fault)

    def where(self, number: int) -> str:
        return f"{self.path}, {self.unit} {number}"

    def wrong_format(self, cause: str) -> GeovwError:
        return GeovwError(f"{self.path}: this is not {self.description} ({cause}). Check the `format` setting.")


def point(lat: str | float | None, lon: str | float | None, *, required: bool = False) -> Record:
    """Start a record with its coordinates, whose range is checked later. Call it first, so that skipping is cheap.

    >>> point("30.25", "-97.75"), point("", "")
    ({'lat': 30.25, 'lon': -97.75}, {})
    """
    if lat is None or lon is None or lat == lon == "":
        if required:
            raise Skip("not geotagged")
        return {}
    try:
        return {"lat": float(lat), "lon": float(lon)}
    except (TypeError, ValueError, OverflowError):
        raise Junk("coordinates that are not numbers") from None


def epoch_ms(digits: str) -> int | None:
    """Milliseconds since 1970, or None for anything else."""
    return int(digits) if digits.isdecimal() and len(digits) <= 14 else None


def entities_refused(where: str) -> GeovwError:
    return GeovwError(f"{where}: the XML declares entities, which can expand without limit and are not read.")
