"""From what a Python caller passes to columns of strings, and from answers to a DataFrame."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from geovw.corpus.limits import MAX_TEXT_BYTES, text_too_long
from geovw.errors import GeovwError

_STRING = pd.StringDtype("pyarrow", na_value=np.nan)


def as_columns(
    texts: Any, fields: list[str], text_column: str | None = None
) -> tuple[list[list[str | None]], pd.Index]:
    """The text and each field as a list, and the index that the answers get.

    `text_column` is the name that the text had in training, which a table is searched for first.
    """
    if isinstance(texts, bytes | bytearray | memoryview):
        raise TypeError(f"Texts must be str, not {type(texts).__name__}. Decode them first.")
    if isinstance(texts, Mapping):
        texts = pd.DataFrame(texts)
    if isinstance(texts, pd.DataFrame):
        places = _places(list(texts.columns), fields, text_column)
        return [_strings(texts.iloc[:, place].tolist()) for place in places], texts.index.view()
    if not isinstance(texts, pd.Series) and (arrow := _as_arrow(texts)) is not None:
        if pa.types.is_struct(arrow.type):
            places, columns = _places(arrow.type.names, fields, text_column), arrow.flatten()
            return [_strings(columns[place].to_pylist()) for place in places], pd.RangeIndex(len(arrow))
        texts = arrow.to_pylist()
    if fields:
        raise GeovwError(f"The model needs a DataFrame with the columns text, {', '.join(fields)}.")
    if isinstance(texts, pd.Series):
        return [_strings(texts.tolist())], texts.index.view()
    values = [texts] if isinstance(texts, str) else list(texts)
    return [_strings(values)], pd.RangeIndex(len(values))


def _as_arrow(texts: Any) -> pa.ChunkedArray | None:
    """What an object offers through Arrow's C interfaces. A table comes as one column of structs."""
    if hasattr(texts, "__arrow_c_stream__"):
        return pa.chunked_array(texts)
    return pa.chunked_array([pa.array(texts)]) if hasattr(texts, "__arrow_c_array__") else None


def _places(names: list[Any], fields: list[str], text_column: str | None) -> list[int]:
    """Where the text and each field are among a table's columns."""
    wanted = [text_column if text_column and text_column in names else "text", *fields]
    if not all(name in names for name in wanted):
        wanted = _however_spelled([name for name in names if isinstance(name, str)], fields, text_column)
    for name in wanted:
        if names.count(name) > 1:
            raise GeovwError(f"The DataFrame has several columns named {name!r}.")
    return [names.index(name) for name in wanted]


def _however_spelled(names: list[str], fields: list[str], text_column: str | None) -> list[str]:
    from geovw.corpus.columns import find_column, find_roles, missing_field
    from geovw.corpus.settings import CorpusSettings

    found = [
        find_roles(names, CorpusSettings(), text_column).get("text"),
        *(find_column(name, names) for name in fields),
    ]
    for wanted, name in zip([text_column or "text", *fields], found, strict=True):
        if name is None:
            raise missing_field("the DataFrame", wanted, names)
    return [name for name in found if name is not None]


def _strings(values: list[Any]) -> list[str | None]:
    strings = [value if isinstance(value, str) else _string(value) for value in values]
    longest = max(filter(None, strings), key=len, default="")
    if len(longest.encode("utf-8", "replace")) > MAX_TEXT_BYTES:
        raise text_too_long(f"row {strings.index(longest)}")
    return strings


def _string(value: Any) -> str | None:
    if isinstance(value, bytes) or not pd.api.types.is_scalar(value):
        raise GeovwError(f"A text or field must be a string or a number, not {type(value).__name__}.")
    # A column of whole numbers turns to floats when one is missing, but 7.0 is still the 7 that the model learned.
    return None if pd.isna(value) else str(int(value) if isinstance(value, float) and value.is_integer() else value)


@cache
def _header(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def as_frame(columns: dict[str, Any], index: pd.Index) -> pd.DataFrame:
    """Built from blocks, since the usual constructor takes longer than locating a document does."""
    values = list(columns.values())
    numeric = [place for place, column in enumerate(values) if isinstance(column, np.ndarray)]
    blocks: list[tuple[Any, np.ndarray]] = [(np.array([values[place] for place in numeric]), np.array(numeric))]
    textual = [place for place, column in enumerate(values) if isinstance(column, list)]
    strings = pa.chunked_array([[text for place in textual for text in values[place]]], pa.large_string())
    for number, place in enumerate(textual):
        column = pd.arrays.ArrowStringArray(strings.slice(number * len(index), len(index)), dtype=_STRING)
        blocks.append((column, np.array([place])))
    return create_dataframe_from_blocks(blocks, index, _header(tuple(columns)).view())
