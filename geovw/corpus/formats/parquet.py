"""Parquet, a few megabytes at a time even when the file is one row group."""

import pyarrow as pa
import pyarrow.parquet as pq

from geovw.corpus.columns import LINE, distinct_names
from geovw.corpus.formats.source import BATCH_CHARACTERS, Batches, Source
from geovw.corpus.streams import BUFFER_BYTES
from geovw.errors import GeovwError

MAX_BATCH_ROWS = 32_768


def read(source: Source) -> Batches:
    try:
        with pq.ParquetFile(source.path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
            n_bytes = sum(file.metadata.row_group(index).total_byte_size for index in range(file.num_row_groups))
            batch_rows = min(MAX_BATCH_ROWS, 1 + BATCH_CHARACTERS * file.metadata.num_rows // max(n_bytes, 1))
            first = 1
            for batch in file.iter_batches(batch_rows, use_threads=False):
                yield _numbered(pa.Table.from_batches([batch]), first)
                first += len(batch)
            yield _numbered(file.schema_arrow.empty_table(), first)
    except (OSError, pa.ArrowException) as error:
        raise GeovwError(f"{source.path}: not a whole Parquet file: {error}") from error


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """Many of Arrow's functions take neither dictionaries nor the views that polars writes."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind


def _numbered(table: pa.Table, first: int) -> pa.Table:
    flat = table.flatten()
    columns = [column.cast(_plain_type(column.type)) for column in flat.columns]
    return pa.table([*columns, pa.arange(first, first + len(flat))], [*distinct_names(flat.column_names), LINE])
