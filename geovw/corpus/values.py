"""Cells as people and programs write them, turned into strings, degrees, dates and split names."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus.columns import name_key
from geovw.corpus.documents import SCHEMA

Column: TypeAlias = pa.Array | pa.ChunkedArray
DATE = SCHEMA.field("date").type

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_FILE_SPLIT_NAMES = {"train": "train", "training": "train", "dev": "dev", "test": "test", "testing": "test"}

_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
# As word processors and East Asian keyboards write them. Python itself reads the digits of every script.
_PLAIN_SIGNS = str.maketrans("−–－．", "---.")
_SEXAGESIMAL = re.compile(
    r"""(?P<before>[NSEW]?)\s*(?P<sign>[-+]?)\s*(?P<degrees>\d+(?:\.\d+)?)\s*
    (?:[°º]\s*(?:(?P<minutes>[0-5]?\d(?:\.\d+)?)\s*['′’]\s*(?:(?P<seconds>[0-5]?\d(?:\.\d+)?)\s*(?:["″”]|'')\s*)?)?)?
    (?P<after>[NSEW]?)""",
    re.VERBOSE,
)
# Only forms that can be read one way. 01/02/2024 is not among them.
_DATE_FORMATS = [
    "%a %b %d %H:%M:%S %z %Y",
    *(
        day + time
        for day in ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%Y%m%d")
        for time in ("", " %H:%M", " %H:%M:%S")
    ),
]
METRES_PER_KM = 1000
_LAST_EPOCH_SECOND = 1e11
_START_OF_PERIOD = {len("2024"): "-01-01", len("2024-01"): "-01"}

_DECIMAL = r"[-+−]?\d{1,3}\.\d{2,}"
_ANGLE = (
    r"""\d{1,3}(?:[.,]\d+)?\s?[°º]\s?(?:\d{1,2}(?:[.,]\d+)?\s?['′’]\s?)?(?:\d{1,2}(?:[.,]\d+)?\s?(?:["″”]|'')\s?)?"""
)
_PRINTED_COORDINATES = "|".join(
    [
        rf"{_ANGLE}[NSEWOL]\b",
        rf"\b[NSEW]\s?{_ANGLE}",
        rf"{_DECIMAL}\s?[NS]\b[,;/ ]*{_DECIMAL}\s?[EW]\b",
        rf"{_DECIMAL}°?\s?[,;/]\s*{_DECIMAL}°?",
        r"[-+−]?\d{1,2}\.\d{3,}°?\s+[-+−]?\d{1,3}\.\d{3,}°?",
        rf"(?i:\b(?:geo:)?(?:lat|latitude|lon|long|lng|longitude)(?:\s?[=:]\s?[-+−]?\d+[.,]\d+|\s?{_DECIMAL}))",
    ]
)


def cell_text(value: Any) -> str | None:
    """One value of JSON, a spreadsheet or a nested column as the string that a person would type for it.

    >>> [cell_text(value) for value in (7.0, True, ["old town", "café"], math.nan)]
    ['7', 'true', 'old town, café', None]
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, list):
        return ", ".join(filter(None, map(cell_text, value)))
    if isinstance(value, bool | dict):
        return orjson.dumps(value, default=str).decode()
    return str(value)


def as_strings(column: Column, kind: pa.DataType = pa.string()) -> Column:  # noqa: B008
    if pa.types.is_floating(column.type) or pa.types.is_nested(column.type):
        return pa.array(map(cell_text, column.to_pylist()), kind)
    try:
        return column.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        # Bytes that are not text, such as a geometry or an image, say nothing that a tokeniser could use.
        return pa.nulls(len(column), kind)


def blank_to_null(strings: Column) -> Column:
    trimmed = pc.utf8_trim_whitespace(strings)
    return pc.if_else(pc.equal(pc.binary_length(trimmed), 0), None, trimmed)


def is_blank(column: Column) -> Column:
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return (blank_to_null(column) if is_text else column).is_null()


def as_numbers(strings: Column) -> np.ndarray:
    """Floats, with NaN for a cell that is not a plain number."""
    trimmed = pc.utf8_trim_whitespace(strings)
    return (
        pc.if_else(pc.match_substring_regex(trimmed, _PLAIN_NUMBER), trimmed, None)
        .cast(pa.float64())
        .to_numpy(zero_copy_only=False)
    )


def as_metres(column: Column) -> pa.Array:
    """Lengths such as `30`, `1,500 m` or `2.5 km` as floats, null where a cell is none."""
    typed = pc.replace_substring_regex(pc.utf8_lower(as_strings(column)), r"[±\s]|,(\d{3})\b", r"\1")
    numbers = as_numbers(pc.replace_substring(pc.replace_substring_regex(typed, "k?m$", ""), ",", "."))
    is_km = pc.ends_with(typed, "km").fill_null(False).to_numpy(zero_copy_only=False)
    return pa.array(np.where(is_km, METRES_PER_KM * numbers, numbers), mask=~(numbers >= 0))


def as_degrees(column: Column, hemispheres: str) -> Column:
    """Degrees as floats: null or NaN where a cell is empty, and infinite where it is something else.

    `hemispheres` is `NS` or `EW`. A comma is a decimal mark, since no coordinate has thousands.
    """
    if not pa.types.is_boolean(column.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return column.cast(pa.float64())
    typed = pc.replace_substring(pc.utf8_trim_whitespace(as_strings(column)), ",", ".")
    typed = typed.combine_chunks() if isinstance(typed, pa.ChunkedArray) else typed
    plain = pc.match_substring_regex(typed, _PLAIN_NUMBER)
    unusual = pc.invert(plain).fill_null(False)
    parsed = pa.array([parse_degrees(cell, hemispheres) for cell in typed.filter(unusual).to_pylist()], pa.float64())
    return pc.replace_with_mask(pc.if_else(plain, typed, None).cast(pa.float64()), unusual, parsed)


def parse_degrees(typed: str, hemispheres: str) -> float | None:
    """One coordinate that is not a plain number.

    >>> [parse_degrees(typed, "NS") for typed in ("30°15′S", "−1.5°", "－２．５", "N/A", "97.75 W")]
    [-30.25, -1.5, -2.5, None, inf]
    """
    if typed.lower() in NO_VALUE:
        return None
    match = _SEXAGESIMAL.fullmatch(typed.translate(_PLAIN_SIGNS).removeprefix("'").removesuffix(".").upper())
    if not match:
        return math.inf
    letter = match["before"] + match["after"]
    if letter not in ("", *hemispheres) or (letter == hemispheres[0] and match["sign"] == "-"):
        return math.inf
    size = float(match["degrees"]) + float(match["minutes"] or 0) / 60 + float(match["seconds"] or 0) / 3600
    return -size if match["sign"] == "-" or letter == hemispheres[1] else size


def as_dates(column: Column, date_format: str | None, *, thorough: bool) -> Column:
    """Times in UTC, null where a cell is not one. Unless `thorough`, only what Arrow reads at full speed is tried."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return column.cast(DATE, safe=False)
    typed = blank_to_null(as_strings(column))
    if not date_format:
        for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                typed[:1].cast(kind)  # A cast that fails on every row is slow to say so.
                return typed.cast(kind).cast(DATE, safe=False)
    if not (thorough or date_format):
        return pa.nulls(len(column), DATE)
    distinct = typed.unique().drop_null()
    formats = [date_format] if date_format else list(_DATE_FORMATS)
    parsed = pa.array([_parse_date(cell, formats, strict=bool(date_format)) for cell in distinct.to_pylist()], DATE)
    return parsed.take(pc.index_in(typed, distinct))


def _parse_date(typed: str, formats: list[str], *, strict: bool) -> datetime | None:
    """Moves the format that fitted to the front of `formats`, as the next cell will most likely share it."""
    if not strict:
        if re.fullmatch(r"\d{9,13}(\.\d+)?", typed):
            number = float(typed)
            return datetime.fromtimestamp(number if number < _LAST_EPOCH_SECOND else number / 1000, UTC)
        with suppress(ValueError):
            return datetime.fromisoformat(typed + _START_OF_PERIOD.get(len(typed), ""))
    for index, pattern in enumerate(formats):
        try:
            moment = datetime.strptime(typed, pattern)
        except ValueError:
            continue
        formats.insert(0, formats.pop(index))
        return moment
    return None


def as_splits(strings: Column) -> Column:
    """`train`, `dev` or `test` for each of their usual names, and null for anything else."""
    distinct = strings.unique().drop_null()
    names = pa.array([SPLIT_NAMES.get(name_key(typed)) for typed in distinct.to_pylist()], pa.string())
    return names.take(pc.index_in(strings, distinct))


def split_in_name(path: Path, split_names: dict[str, str] = _FILE_SPLIT_NAMES) -> str | None:
    """The split that a file's name gives as a word of its own.

    >>> [split_in_name(Path(name)) for name in ("user_info.dev.gz", "x-training.data.txt", "latest.txt")]
    ['dev', 'train', None]
    """
    words = reversed(re.findall("[a-z]+", path.name.lower()))
    return next((split_names[word] for word in words if word in split_names), None)


def strip_coordinates(strings: Column) -> Column:
    """Remove printed coordinates, which in a labelled document are the answer.

    >>> strip_coordinates(pa.array(["ÜT: 30.2501,-97.7502", "at 30°15′N, 20°C, $4.50"])).to_pylist()
    ['ÜT:  ', 'at  , 20°C, $4.50']
    """
    strings = strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings
    # Finding is several times as fast as replacing, and most documents have nothing to replace.
    printed = pc.match_substring_regex(strings, _PRINTED_COORDINATES).fill_null(False)
    if not printed.true_count:
        return strings
    stripped = pc.replace_substring_regex(strings.filter(printed), _PRINTED_COORDINATES, " ")
    return pc.replace_with_mask(strings, printed, stripped)
