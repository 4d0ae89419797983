"""The workflow's first corpus job: read some sources into parts, and note which they were."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geovw.corpus import parts
from geovw.corpus.checks import check_not_swapped
from geovw.corpus.documents import Tally
from geovw.corpus.hashing import combine
from geovw.corpus.read import detect_format, read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.geo.sphere import degrees_of
from geovw.runtime.files import write_json

SOURCES_FILE = "sources.json"


def read_source(paths: Sequence[Path], settings: CorpusSettings, out: Path, *, fields: Sequence[str] = ()) -> None:
    """Stream files into Arrow parts in the folder `out`, with the tally of what was set aside."""
    total, sources = Tally(), []

    def documents() -> Iterator[pa.Table]:
        for path in paths:
            tally, sums = Tally(n_rows=total.n_rows), []
            for batch in read_documents(path, settings, tally, fields=fields):
                sums.append(_sum_of_hashes(batch))
                yield batch
            # One swapped file must not hide among many good ones.
            check_not_swapped(tally, str(path))
            tally.n_rows -= total.n_rows
            total.merge(tally)
            sources.append({"path": str(path), "format": detect_format(path, settings), "fingerprint": _in_hex(sums)})

    parts.write_parts(documents(), out)
    write_json(out / parts.TALLY_FILE, total.model_dump())
    write_json(out / SOURCES_FILE, sources)


def fingerprint(path: Path, settings: CorpusSettings) -> str:
    """Tells a source by its points and the lengths of its texts, whatever its name, format and order of rows."""
    return _in_hex(map(_sum_of_hashes, read_documents(path, settings, Tally())))


def _sum_of_hashes(batch: pa.Table) -> int:
    return int(combine(pc.binary_length(batch["text"]).to_numpy().astype(np.uint64), *degrees_of(batch).T).sum())


def _in_hex(sums: Iterable[int]) -> str:
    return f"{sum(sums) % 2**64:016x}"
