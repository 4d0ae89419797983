"""A DataFrame as a file, so that it is read and checked like any other corpus."""

from pathlib import Path
from typing import Any

from geovw.runtime.files import atomic_write


def write_frame(frame: Any, path: Path) -> None:
    """Columns of mixed Python objects become text, as Parquet needs one type a column."""
    mixed = {name: "str" for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
    with atomic_write(path) as draft:
        frame.astype(mixed).rename(columns=str).to_parquet(draft, index=False)
