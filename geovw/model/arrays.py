"""Arrow arrays built from their buffers.

The first `pyarrow.array` of a process imports pandas, which takes longer than opening a model and answering a text.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def number_array(values: np.ndarray) -> pa.Array:
    buffers = [_validity(~np.isnan(values)), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def string_array(texts: Sequence[str | None]) -> pa.Array:
    # Bytes of a command line that are not UTF-8 arrive as lone surrogates, which Arrow cannot hold.
    encoded = [text.encode("utf-8", "replace") if text else b"" for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    is_valid = np.array([text is not None for text in texts], bool)
    buffers = [_validity(is_valid), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def _validity(is_valid: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(is_valid, bitorder="little"))
