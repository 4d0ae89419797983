"""A table in memory as a file, so that it is read and checked like any other corpus."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from geovw.errors import GeovwError
from geovw.runtime.files import atomic_write

if TYPE_CHECKING:
    import pyarrow as pa

_WGS84 = "EPSG:4326"


def is_frame(corpus: Any) -> bool:
    """Whether this is a table of pandas, GeoPandas, polars, Arrow or any library that offers Arrow's C stream."""
    return hasattr(corpus, "__arrow_c_stream__")


def write_frame(frame: Any, path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    try:
        batches = pa.RecordBatchReader.from_stream(_from_pandas(frame) if hasattr(frame, "iloc") else frame)
    except (pa.ArrowException, ValueError) as error:
        raise GeovwError(f"The {type(frame).__name__} is not a table of documents: {error}.") from error
    # Without Arrow's own schema, each library's kinds of string all read back as plain strings.
    with atomic_write(path) as draft, ParquetWriter(draft, batches.schema, store_schema=False) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _from_pandas(frame: Any) -> "pa.Table":
    """Columns of mixed Python objects become text, as Arrow needs one type a column. Shapes become WKB in degrees."""
    import pyarrow as pa

    if frame.ndim != 2:
        raise ValueError("it has one column")
    shapes = getattr(frame, "active_geometry_name", None)
    if shapes is not None:
        in_degrees = frame.geometry.to_crs(_WGS84) if frame.crs else frame.geometry
        frame = frame.drop(columns=shapes)
    mixed = {name: "str" for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
    frame = frame.astype(mixed).rename(columns=str)
    if shapes is not None:
        frame = frame.assign(geometry=in_degrees.to_wkb().to_numpy())
    return pa.Table.from_pandas(frame, preserve_index=False)
