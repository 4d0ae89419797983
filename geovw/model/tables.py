"""From what a Python caller passes to columns of strings, and from answers to a DataFrame."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from geovw.errors import GeovwError

_STRING = pd.StringDtype("pyarrow", na_value=np.nan)


def as_columns(texts: Any, fields: list[str]) -> tuple[list[list[str | None]], pd.Index]:
    """The text and each field as a list, and the index that the answers get."""
    if isinstance(texts, Mapping):
        texts = pd.DataFrame(texts)
    if isinstance(texts, pd.DataFrame):
        return [_strings(_column(texts, name).tolist()) for name in ["text", *fields]], texts.index.view()
    if fields:
        raise GeovwError(f"The model needs a DataFrame with the columns text, {', '.join(fields)}.")
    if isinstance(texts, pd.Series):
        return [_strings(texts.tolist())], texts.index.view()
    values = [texts] if isinstance(texts, str) else list(texts)
    return [_strings(values)], pd.RangeIndex(len(values))


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    if name not in frame.columns:
        from geovw.corpus.columns import find_column, missing_field

        names = [column for column in frame.columns if isinstance(column, str)]
        if (found := find_column(name, names)) is None:
            raise missing_field("the DataFrame", name, names)
        name = found
    if isinstance(column := frame[name], pd.DataFrame):
        raise GeovwError(f"The DataFrame has several columns named {name!r}.")
    return column


def _strings(values: list[Any]) -> list[str | None]:
    return [value if isinstance(value, str) else _string(value) for value in values]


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
