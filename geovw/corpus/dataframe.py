"""A DataFrame as a file, so that it is read and checked like any other corpus."""

from pathlib import Path
from typing import TYPE_CHECKING

from geovw.runtime.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd


def write_frame(frame: "pd.DataFrame", path: Path) -> None:
    """Columns of mixed Python objects become text, as Parquet needs one type a column."""
    mixed = {name: "str" for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
    with atomic_write(path) as draft:
        frame.astype(mixed).rename(columns=str).to_parquet(draft, index=False)
